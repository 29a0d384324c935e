#pragma once

#include <map>

#include "model/snapshot.hpp"

namespace hugeward {

struct Suggestion {
  std::map<PageSize, Reservation> reservations;  // the nodes add up to the total
  std::map<PageSize, Pages> unknown;             // left out, because we cannot tell whose they are
};

// A reservation that covers all pages that are now used or promised outside the pods.
Suggestion suggest_reservation(const Snapshot& snapshot);

}  // namespace hugeward
