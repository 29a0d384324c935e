#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "report/reports.hpp"

namespace hugeward {

// `status` and the agent's page draw each NUMA node's pool as a bar. This is one part of a bar:
// the pages of a group, or without a group the free ones.
struct BarSegment {
  std::optional<Group> group;
  Bytes bytes = 0;

  std::string_view name() const { return group ? name_of(*group) : "free"; }
};

// Pods fill a bar from the left, and the host from the right, where its reservation is. A side that
// takes more than its share therefore crosses the reserved mark. Empty segments are left out.
std::vector<BarSegment> segments_of(const Amounts& amounts);

// Where the reserved mark stands, from the left. Absent without a reservation.
std::optional<Bytes> reserved_mark(const Amounts& amounts);

// The bytes that a whole bar stands for: those of the largest node.
Bytes bar_scale(const PoolReport& pool);

// How many of `width` cells each segment gets. None vanishes, however small it is.
std::vector<int> cells_of(const std::vector<BarSegment>& segments, int width);

}  // namespace hugeward
