#pragma once

#include "model/node_set.hpp"

namespace hugeward {

// The NUMA nodes that a mapping's pages may come from, and what rules the other nodes out.
struct Placement {
  NodeSet allowed;
  bool by_cpuset = false;
  bool by_policy = false;  // a bind policy on the task or the mapping

  bool confined() const { return by_cpuset || by_policy; }
  bool operator==(const Placement&) const = default;
};

}  // namespace hugeward
