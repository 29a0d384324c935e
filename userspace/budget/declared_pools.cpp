#include "budget/declared_pools.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "budget/wording.hpp"
#include "model/error.hpp"

namespace hugeward {
namespace {

void assume_nodes(Machine& machine, const DeclaredPools& declared, const Settings& settings) {
  NodeId highest = 0;
  for (const DeclaredPool& pool : declared.pools) {
    highest = std::max(highest, pool.node.value_or(0));
  }
  for (const auto& entry : settings.reserved_memory) {
    highest = std::max(highest, std::min(entry.value.node, kLargestDeclaredNode));
  }
  for (NodeId node = 0; node <= highest; ++node) {
    machine.nodes.try_emplace(node);
  }
}

// The kernel deals out pages in turn as it boots. A NUMA node's own count is written later, and
// replaces its share.
std::map<PageSize, std::map<NodeId, Pages>> pages_by_node(const Machine& machine,
                                                          const DeclaredPools& declared) {
  std::map<PageSize, std::map<NodeId, Pages>> pages;
  const Pages nodes = std::ssize(machine.nodes);
  for (const DeclaredPool& pool : declared.pools) {
    if (machine.capacity.contains(pool.size.resource())) {
      continue;
    }
    if (!pool.node) {
      Pages turn = 0;
      for (const auto& [node, resources] : machine.nodes) {
        pages[pool.size].try_emplace(node, (pool.pages + nodes - ++turn) / nodes);
      }
    } else if (machine.nodes.contains(*pool.node)) {
      pages[pool.size][*pool.node] = pool.pages;
    } else {
      throw Error("the profile has a pool on node {}, but --capacity gives {}", *pool.node,
                  nodes_in_words(machine));
    }
  }
  return pages;
}

}  // namespace

Problems add_declared_pools(Machine& machine, const DeclaredPools& declared,
                            const Settings& settings) {
  Problems warnings;
  if (declared.more_on_boot_line && pools_in(machine.capacity) == Quantity()) {
    warnings.push_back({PlanVerdict::warning, "assumed_capacity",
                        "the plan leaves out the pools in the profile's additionalKernelArgs",
                        "give those pools with --capacity"});
  }
  if (machine.nodes.empty()) {
    assume_nodes(machine, declared, settings);
    if (std::ranges::any_of(declared.pools, [](const auto& pool) { return !pool.node; })) {
      warnings.push_back(
          {PlanVerdict::warning, "assumed_capacity",
           fmt::format("the profile does not say how many NUMA nodes share its "
                       "pages, so the plan assumes {}",
                       machine.nodes.size()),
           "give each node's memory, as in --capacity '0:memory=64Gi;1:memory=64Gi'"});
    }
  }
  for (const auto& [size, by_node] : pages_by_node(machine, declared)) {
    for (const auto& [node, pages] : by_node) {
      add_node_capacity(machine, node, size.resource(), Quantity(size.bytes_of(pages)));
    }
  }
  require_pools_within_memory(machine);
  return warnings;
}

}  // namespace hugeward
