#pragma once

#include <map>
#include <string_view>

#include "budget/resources.hpp"

namespace hugeward {

// The resources that a kubelet finds when it starts. An unknown resource is absent. Every page size
// that the kernel supports is present, even if it has no pages.
struct Machine {
  Resources capacity;
  std::map<NodeId, Resources> nodes;  // memory and hugepages
  NodeSet cpus;                       // the online CPUs; empty if unknown

  bool operator==(const Machine&) const = default;
};

// The memory that the hugepages among these resources take up.
Quantity pools_in(const Resources& resources);

// Adds one --capacity: "0:memory=32Gi,hugepages-2Mi=2Gi", several with ";" between them, or
// "cpu=64,pid=4194304". Memory and hugepages without a node are node 0's. Throws Error.
void add_capacity(Machine& machine, std::string_view text);

// The steps of add_capacity. Both throw Error.
void add_node_capacity(Machine& machine, NodeId node, const std::string& resource,
                       const Quantity& amount);
void require_pools_within_memory(const Machine& machine);

}  // namespace hugeward
