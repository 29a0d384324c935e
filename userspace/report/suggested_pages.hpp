#pragma once

#include <map>

#include "budget/suggestion.hpp"

// A suggested reservation, regrouped the way that settings spell it.
namespace hugeward {

using PagesBySize = std::map<PageSize, Pages>;

// The system's or the kube's part, without the sizes of which it has no pages.
PagesBySize suggested_for(const Suggestion& suggestion, Pages Reservation::* part);

std::map<NodeId, PagesBySize> suggested_by_node(const Suggestion& suggestion);

}  // namespace hugeward
