#include "probes/load.hpp"

#include <fmt/ranges.h>

#include <set>

#include "model/spelling.hpp"
#include "probes/bpf_kernel.hpp"

namespace hugeward {

LoadedKernel load_bpf(const KernelRequest& request, const Sysfs& sysfs, const Cgroupfs& cgroupfs) {
  const std::vector<const Probe*> wanted = probes_for(request, sysfs, cgroupfs);
  LoadedKernel loaded;
  for (const Probe* probe : wanted) {
    loaded.probes.emplace(probe->name, false);
  }
  try {
    auto kernel = std::make_unique<BpfKernel>(wanted, request, sysfs, cgroupfs);
    std::erase_if(loaded.probes, [&](auto& entry) {
      return !kernel->probes().has(entry.first) && !kernel->probes().lacks(entry.first);
    });
    for (auto& [name, works] : loaded.probes) {
      works = kernel->probes().has(name);
    }
    loaded.gaps = kernel->gaps();
    loaded.kernel = std::move(kernel);
  } catch (const Error& error) {
    loaded.failure = error.what();
  }
  return loaded;
}

void check_probe_name(std::string_view name) {
  std::set<std::string_view> names{"all"};
  for (const Probe& probe : probe_table()) {
    names.insert(probe.name);
  }
  if (!names.contains(name)) {
    throw Error("\"{}\" is not one of {}{}", name, fmt::join(names, ", "),
                nearest_hint(name, {names.begin(), names.end()}));
  }
}

}  // namespace hugeward
