#pragma once

#include <optional>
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

}  // namespace hugeward
