#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include "model/finding.hpp"

namespace hugeward {

// What stays the same while a finding stands.
using FindingKey = std::tuple<std::string_view, std::optional<PageSize>, NodeSet, std::string>;

inline FindingKey key_of(const Finding& finding) {
  return {finding.kind.name, finding.size, finding.nodes, finding.subject};
}

// The subject of a finding that stands for the workloads that got none of their own.
inline constexpr std::string_view kOtherWorkloads = "other workloads";

// A finding that stands is news again when it comes to threaten another workload.
using VictimIds = std::set<std::string>;

inline VictimIds victims_of(const Finding& finding) {
  VictimIds ids;
  if (finding.subject == kOtherWorkloads) {
    return ids;
  }
  for (const Victim& victim : finding.victims) {
    // A logged-in user could otherwise repeat a critical finding at will.
    if (finding.kind.severity != Severity::critical || !victim.workload->is_personal()) {
      ids.insert(victim.workload->identity());
    }
  }
  return ids;
}

inline bool has_new_victim(const VictimIds& before, const VictimIds& now) {
  return !std::ranges::includes(before, now);
}

}  // namespace hugeward
