#pragma once

#include <optional>
#include <vector>

#include "budget/machine.hpp"
#include "budget/problem.hpp"
#include "budget/settings.hpp"

namespace hugeward {

inline constexpr NodeId kLargestDeclaredNode = 1023;  // as in the kernel

struct DeclaredPool {
  PageSize size;
  Pages pages = 0;
  std::optional<NodeId> node;  // without one, the kernel spreads the pages over all NUMA nodes
};

// The pools that a PerformanceProfile sets up on its machines.
struct DeclaredPools {
  std::vector<DeclaredPool> pools;
  bool more_on_boot_line = false;
};

// Adds the sizes that `machine` does not have yet, and returns warnings about what had to be
// assumed. A machine without NUMA nodes gets all up to the highest that a pool or `settings` names.
Problems add_declared_pools(Machine& machine, const DeclaredPools& declared,
                            const Settings& settings);

}  // namespace hugeward
