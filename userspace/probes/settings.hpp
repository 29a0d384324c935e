#pragma once

#include "kernel/loader.hpp"
#include "probes/skeleton.hpp"

namespace hugeward {

// What is fixed before the programs are loaded.
struct ObjectSettings {
  hw_settings programs{};
  Purpose purpose = Purpose::look;
  unsigned page_chunks = 0;
  unsigned ring_bytes = 0;  // 0 for the usual size
};

// Throws if the programs cannot describe this machine.
ObjectSettings settings_for(const KernelRequest& request, const Sysfs& sysfs,
                            const Cgroupfs& cgroupfs);

}  // namespace hugeward
