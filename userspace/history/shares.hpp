#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "report/reports.hpp"

// How the room in one list of the history is shared out.

namespace hugeward {

// An entry takes one slot, or several if its names are very long.
inline constexpr std::size_t kSlotBytes = 2048;
inline constexpr int kSlotsInAll = 300;
inline constexpr int kSlotsOfOneTenant = 100;
inline constexpr int kSlotsOfOneWorkload = 50;
// In a full list, entries of this age go first.
inline constexpr std::chrono::days kStaleAfter{7};

struct Occupant {
  EntryKey key = 0;
  std::string tenant;
  std::string workload;
  std::size_t bytes = 0;
  WallTime last;
};

// The entries that must go. A workload or tenant that is over its limit loses its own. If the list
// is still too long, stale entries go, and then those of the tenant that has the most.
std::vector<EntryKey> over_their_share(std::vector<Occupant> occupants, WallTime now);

}  // namespace hugeward
