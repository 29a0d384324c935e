#include "budget/machine.hpp"

#include "model/error.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

void add_amount(Machine& machine, NodeId node, std::string resource, std::string_view text) {
  if (!is_resource(resource)) {
    throw Error("\"{}\" is not one of {}", printable(resource), kResourceNames);
  }
  const Quantity amount =
      resource == kCpu ? parse_reserved_amount(resource, text) : Quantity(parse_bytes(text));
  if (const auto size = page_size_of(resource)) {
    resource = size->resource();
  }
  if (is_hugepages(resource)) {
    require_whole_pages(resource, amount);
  }
  add_node_capacity(machine, node, resource, amount);
}

}  // namespace

Quantity pools_in(const Resources& resources) {
  Quantity sum;
  for (const auto& [resource, amount] : resources) {
    sum = sum + (is_hugepages(resource) ? amount : Quantity());
  }
  return sum;
}

void add_node_capacity(Machine& machine, NodeId node, const std::string& resource,
                       const Quantity& amount) {
  if (is_per_node(resource) && !machine.nodes[node].emplace(resource, amount).second) {
    throw Error("{} is given twice for node {}", resource, node);
  }
  machine.capacity[resource] = machine.capacity[resource] + amount;
}

void add_capacity(Machine& machine, std::string_view text) {
  for (const auto part : split(text, ';')) {
    const auto sides = split(part, ':');
    const NodeId node = sides.size() == 1 ? 0 : parse_node(trim(sides.front()));
    const TextMap amounts = parse_text_map(sides.back(), '=');
    if (sides.size() > 2 || node < 0 || amounts.empty()) {
      throw Error("\"{}\" is not NODE:RESOURCE=AMOUNT", printable(part));
    }
    for (const auto& [resource, amount] : amounts) {
      add_amount(machine, node, resource, amount);
    }
  }
  require_pools_within_memory(machine);
}

void require_pools_within_memory(const Machine& machine) {
  for (const auto& [node, resources] : machine.nodes) {
    if (resources.contains(kMemory) && pools_in(resources) > amount_of(resources, kMemory)) {
      throw Error("node {} has more hugepages than memory, which includes them", node);
    }
  }
}

}  // namespace hugeward
