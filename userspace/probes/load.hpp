// The only header of this folder that other folders include.
#pragma once

#include <string_view>

#include "kernel/loader.hpp"

namespace hugeward {

// The KernelLoader for the running kernel.
LoadedKernel load_bpf(const KernelRequest& request, const Sysfs& sysfs, const Cgroupfs& cgroupfs);

// Throws unless `name` is a probe or "all".
void check_probe_name(std::string_view name);

}  // namespace hugeward
