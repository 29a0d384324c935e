#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/node_set.hpp"
#include "model/quantity.hpp"
#include "model/units.hpp"

namespace hugeward {

// Amounts by resource name. As in the kubelet, two spellings of one page size are different names.
using Resources = std::map<std::string, Quantity, std::less<>>;

// Unparsed values by key. The kubelet stores its reservations and eviction thresholds this way.
using TextMap = std::map<std::string, std::string, std::less<>>;

// One entry of reservedMemory.
struct NodeAmount {
  NodeId node = 0;
  std::string resource;
  Quantity amount;

  bool operator==(const NodeAmount&) const = default;
};

inline constexpr std::string_view kCpu = "cpu";
inline constexpr std::string_view kMemory = "memory";
inline constexpr std::string_view kStorage = "ephemeral-storage";
inline constexpr std::string_view kPid = "pid";
inline constexpr std::string_view kResourceNames =
    "cpu, memory, ephemeral-storage, pid and hugepages-SIZE";

bool is_resource(std::string_view name);
bool is_hugepages(std::string_view resource);
bool is_per_node(std::string_view resource);  // memory and hugepages
// The size that a name such as hugepages-2Mi or hugepages-2048Ki stands for.
std::optional<PageSize> page_size_of(std::string_view resource);
// Returns 0 for a missing key, as the kubelet does.
Quantity amount_of(const Resources& resources, std::string_view resource);

// These follow the kubelet's grammar, and throw Error where it would refuse.

NodeId parse_node(std::string_view text);
// "a=1, b=2", or with '<' as the separator "memory.available<100Mi".
TextMap parse_text_map(std::string_view text, char separator);
// One entry of systemReserved or kubeReserved, with hugepages as KEP-6252 allows them.
Quantity parse_reserved_amount(std::string_view resource, std::string_view amount);
// "0:memory=1Gi,hugepages-2Mi=256Mi;1:memory=1Gi"
std::vector<NodeAmount> parse_node_amounts(std::string_view text);
// Refuses a hugepage amount that is not a whole number of pages.
void require_whole_pages(std::string_view resource, const Quantity& amount);

}  // namespace hugeward
