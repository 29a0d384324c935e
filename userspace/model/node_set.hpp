#pragma once

#include <compare>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hugeward {

using NodeId = int;

// NUMA nodes in ascending order. Ids can be sparse.
class NodeSet {
 public:
  NodeSet() = default;
  NodeSet(std::initializer_list<NodeId> nodes);

  // Parses the kernel's list format, "0-2,5". CPU lists use it too.
  static std::optional<NodeSet> parse(std::string_view list);
  static NodeSet from_mask(std::uint64_t mask);

  void insert(NodeId node);
  bool contains(NodeId node) const;
  bool includes(const NodeSet& other) const;
  bool empty() const { return nodes_.empty(); }
  std::size_t size() const { return nodes_.size(); }
  auto begin() const { return nodes_.begin(); }
  auto end() const { return nodes_.end(); }
  std::string to_string() const;

  NodeSet operator&(const NodeSet& other) const;
  NodeSet operator|(const NodeSet& other) const;
  auto operator<=>(const NodeSet&) const = default;

 private:
  std::vector<NodeId> nodes_;
};

}  // namespace hugeward
