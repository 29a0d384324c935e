#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "host/cgroupfs.hpp"
#include "host/sysfs.hpp"
#include "kernel/kernel.hpp"
#include "model/snapshot.hpp"

namespace hugeward {

enum class Purpose : std::uint8_t {
  look,     // take one snapshot; nothing is attached
  watch,    // follow every change
  guard,    // that, and run the guard
  keepers,  // list what keeps the pages
  trace,
};

struct KernelRequest {
  Purpose purpose = Purpose::look;
  std::string procfs;
  std::vector<std::string> disabled_probes;  // as the user named them
  TraceFilter filter;
  Bytes event_buffer = 0;  // 0 for the usual size
};

struct LoadedKernel {
  std::unique_ptr<Kernel> kernel;      // null if BPF cannot be used at all
  std::string failure;                 // why not
  std::map<std::string, bool> probes;  // which of those for the purpose work, to show to the user
  std::vector<Gap> gaps;               // what `kernel` lacks
};

using KernelLoader =
    std::function<LoadedKernel(const KernelRequest&, const Sysfs&, const Cgroupfs&)>;

}  // namespace hugeward
