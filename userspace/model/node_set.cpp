#include "model/node_set.hpp"

#include <algorithm>
#include <bit>
#include <iterator>

#include "model/text.hpp"

namespace hugeward {
namespace {

// The most CPUs that Linux supports. Its limit on NUMA nodes is lower.
constexpr NodeId kIdLimit = 8192;

}  // namespace

NodeSet::NodeSet(std::initializer_list<NodeId> nodes) {
  for (const NodeId node : nodes) {
    insert(node);
  }
}

std::optional<NodeSet> NodeSet::parse(std::string_view list) {
  NodeSet set;
  if (trim(list).empty()) {
    return set;
  }
  for (const std::string_view range : split(list, ',')) {
    const auto ends = split(trim(range), '-');
    const auto first = parse_integer(ends.front());
    const auto last = parse_integer(ends.back());
    if (ends.size() > 2 || !first || !last || *first > *last || *last >= kIdLimit) {
      return std::nullopt;
    }
    for (auto node = *first; node <= *last; ++node) {
      set.insert(static_cast<NodeId>(node));
    }
  }
  return set;
}

NodeSet NodeSet::from_mask(std::uint64_t mask) {
  NodeSet set;
  for (; mask != 0; mask &= mask - 1) {
    set.nodes_.push_back(std::countr_zero(mask));
  }
  return set;
}

void NodeSet::insert(NodeId node) {
  const auto place = std::lower_bound(nodes_.begin(), nodes_.end(), node);
  if (place == nodes_.end() || *place != node) {
    nodes_.insert(place, node);
  }
}

bool NodeSet::contains(NodeId node) const { return std::binary_search(begin(), end(), node); }

bool NodeSet::includes(const NodeSet& other) const {
  return std::includes(begin(), end(), other.begin(), other.end());
}

std::string NodeSet::to_string() const {
  std::string text;
  for (auto first = begin(); first != end();) {
    auto last = first;
    while (last + 1 != end() && *(last + 1) == *last + 1) {
      ++last;
    }
    text += (text.empty() ? "" : ",") + std::to_string(*first);
    if (last != first) {
      text += "-" + std::to_string(*last);
    }
    first = last + 1;
  }
  return text;
}

NodeSet NodeSet::operator&(const NodeSet& other) const {
  NodeSet both;
  std::set_intersection(begin(), end(), other.begin(), other.end(),
                        std::back_inserter(both.nodes_));
  return both;
}

NodeSet NodeSet::operator|(const NodeSet& other) const {
  NodeSet either;
  std::set_union(begin(), end(), other.begin(), other.end(), std::back_inserter(either.nodes_));
  return either;
}

}  // namespace hugeward
