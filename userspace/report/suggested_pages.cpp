#include "report/suggested_pages.hpp"

namespace hugeward {

PagesBySize suggested_for(const Suggestion& suggestion, Pages Reservation::* part) {
  PagesBySize pages;
  for (const auto& [size, reservation] : suggestion.reservations) {
    if (reservation.*part > 0) {
      pages[size] = reservation.*part;
    }
  }
  return pages;
}

std::map<NodeId, PagesBySize> suggested_by_node(const Suggestion& suggestion) {
  std::map<NodeId, PagesBySize> nodes;
  for (const auto& [size, reservation] : suggestion.reservations) {
    for (const auto& [node, pages] : reservation.by_node) {
      nodes[node][size] = pages;
    }
  }
  return nodes;
}

}  // namespace hugeward
