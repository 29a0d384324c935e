#include "kubelet/checkpoint.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "kubelet/document.hpp"
#include "kubelet/files.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

// If a NUMA node reserves more than it has, the kubelet's count wraps to nearly 2^64. That means 0.
Bytes bytes_in(const Tree& table, std::string_view key) {
  const auto& value = member(table, key);
  if (!value.is_number_unsigned()) {
    throw Unreadable("\"{}\" is not a number of bytes", key);
  }
  const auto bytes = value.get<std::uint64_t>();
  return bytes < std::uint64_t{1} << 56 ? static_cast<Bytes>(bytes) : 0;
}

Checkpoint checkpoint_in(const Tree& state) {
  Checkpoint checkpoint{text_of(member(state, "policyName"))};
  const auto& nodes = member(state, "machineState");
  if (checkpoint.policy.empty() || !(nodes.is_object() || nodes.is_null())) {
    throw Unreadable("it has no policyName and machineState");
  }
  for (const auto& node : nodes.items()) {
    for (const auto& table : member(node.value(), "memoryMap").items()) {
      checkpoint.nodes[parse_node(node.key())][table.key()] = {
          bytes_in(table.value(), "total"), bytes_in(table.value(), "systemReserved"),
          bytes_in(table.value(), "reserved"), bytes_in(table.value(), "free")};
    }
  }
  return checkpoint;
}

std::vector<std::string> differences(const Checkpoint& checkpoint, const Machine& machine,
                                     const std::optional<Settings>& settings) {
  std::vector<std::string> found;
  for (const auto& [node, tables] : checkpoint.nodes) {
    const Resources now = machine.nodes.contains(node) ? machine.nodes.at(node) : Resources{};
    const Resources reserved = settings ? settings->reserved_on(node) : Resources{};
    for (const auto& [resource, table] : tables) {
      if (const Bytes total = amount_of(now, resource).value(); total != table.total) {
        found.push_back(fmt::format("node {} had {} of {} and has {} now", node,
                                    binary_quantity(table.total), printable(resource),
                                    binary_quantity(total)));
      }
      if (const Bytes set = amount_of(reserved, resource).value();
          settings && set != table.reserved) {
        found.push_back(fmt::format("node {} reserved {} of {} and is set to reserve {} now", node,
                                    binary_quantity(table.reserved), printable(resource),
                                    binary_quantity(set)));
      }
    }
  }
  for (const auto& [node, resources] : machine.nodes) {
    if (!checkpoint.nodes.empty() && !checkpoint.nodes.contains(node)) {
      found.push_back(fmt::format("node {} is new", node));
    }
  }
  return found;
}

}  // namespace

Checkpoint parse_checkpoint(std::string_view text) {
  const auto outer = parse_json(text);
  // Version 3 has its real contents in "data". It keeps version 1's fields only for downgrades.
  const std::string data = text_of(member(outer, "data"));
  return data.empty() ? checkpoint_in(outer) : checkpoint_in(parse_json(data));
}

std::vector<MemoryManagerPool> pools_of(const Checkpoint& checkpoint) {
  std::vector<MemoryManagerPool> pools;
  for (const auto& [node, tables] : checkpoint.nodes) {
    for (const auto& [resource, table] : tables) {
      if (const auto size = page_size_of(resource)) {
        pools.push_back({node, *size, size->pages_in(table.total), size->pages_in(table.reserved),
                         size->pages_in(table.assigned), size->pages_in(table.free)});
      }
    }
  }
  return pools;
}

ConfigProblem checkpoint_problem(const std::string& path, std::string_view cause) {
  return {fmt::format("the kubelet will not start from the Memory Manager's checkpoint: {}", cause),
          fmt::format("undo the change, or drain the machine and delete {} before the kubelet "
                      "starts again",
                      printable(path))};
}

std::vector<ConfigProblem> checkpoint_problems(const Checkpoint& checkpoint,
                                               const std::string& path, const Machine& machine,
                                               const std::optional<Settings>& settings) {
  if (settings && settings->memory_manager_policy.value != checkpoint.policy) {
    return {checkpoint_problem(
        path, fmt::format("it is of the {} policy, and {} is set now", printable(checkpoint.policy),
                          printable(settings->memory_manager_policy.value)))};
  }
  auto found = differences(checkpoint, machine, settings);
  if (found.empty()) {
    return {};
  }
  constexpr std::size_t kMostNamed = 4;
  if (const std::size_t count = found.size(); count > kMostNamed) {
    found.resize(kMostNamed);
    found.push_back(fmt::format("and {} more", count - kMostNamed));
  }
  return {checkpoint_problem(path, fmt::format("{}", fmt::join(found, "; ")))};
}

}  // namespace hugeward
