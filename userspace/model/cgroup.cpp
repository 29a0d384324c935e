#include "model/cgroup.hpp"

#include "model/workload.hpp"

namespace hugeward {

std::optional<BindingLimit> binding_limit(const Cgroups& cgroups, std::string_view cgroup,
                                          PageSize size, std::optional<Pages> Limits::* which) {
  std::optional<BindingLimit> lowest;
  for (std::optional path = cgroup; path; path = parent_of(*path)) {
    const auto found = cgroups.find(*path);
    if (found == cgroups.end() || !found->second.limits.contains(size)) {
      continue;
    }
    const std::optional<Pages> limit = found->second.limits.at(size).*which;
    if (limit && (!lowest || *limit < lowest->pages)) {
      lowest = BindingLimit{found->first, *limit};
    }
  }
  return lowest;
}

}  // namespace hugeward
