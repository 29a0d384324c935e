#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "model/enforcement.hpp"
#include "model/snapshot.hpp"

namespace hugeward {

// How many pages to hold on one NUMA node. The last two fields let the holder notice that the plan
// is out of date.
struct HoldTarget {
  PageSize size;
  NodeId node = 0;
  Pages pages = 0;
  Pages keep_free = 0;  // pages to leave free on the node for the known promises
  Pages promised = 0;   // the machine's promised pages when the plan was made
};

// Filters short spikes out of a count: add() returns the lowest value over a recent window.
class LastingCount {
 public:
  Pages add(Pages pages, Instant now);
  // When the answer can next go up.
  Instant window_end() const { return window_end_; }

 private:
  static constexpr std::chrono::milliseconds kWindow{250};

  Pages least_ = 0;
  Pages lasting_ = 0;
  Instant window_end_;
};

// One target for each NUMA node that has a reservation or held pages. `held` is what is held now.
std::vector<HoldTarget> hold_targets(const Snapshot& snapshot, const PagesByPlace& held,
                                     const std::map<PageSize, Pages>& lasting_unplaced = {});

// The next change to make. Giving pages back comes first. Pages are taken in steps, so that the
// caller can take a new snapshot in between. Gigantic pages are slow to zero, and are taken only if
// `may_take_gigantic` is set.
std::optional<HoldTarget> next_hold_step(const std::vector<HoldTarget>& targets,
                                         const PagesByPlace& held, bool may_take_gigantic);

// The page sizes that are reserved as a total, with no amounts for the NUMA nodes.
std::vector<PageSize> reserved_only_in_total(const Snapshot& snapshot);

}  // namespace hugeward
