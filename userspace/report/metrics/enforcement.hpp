#pragma once

#include <vector>

#include "model/enforcement.hpp"
#include "report/metrics/exposition.hpp"

namespace hugeward {

// The families that only an agent with --enforce has.
class EnforcementMetrics {
 public:
  void update(const Enforcement& enforcement);
  void collect(std::vector<Fragment*>& fragments);

 private:
  Family in_force_{"hugeward_enforcement_in_force", MetricKind::gauge,
                   "1 while a part that --enforce asks for works in full, else 0."};
  Family actions_{"hugeward_enforcement_actions_total", MetricKind::counter,
                  "What enforcement has done, or in a dry run would have."};
  Family limit_target_{"hugeward_limit_target_bytes", MetricKind::gauge,
                       "The limit that a group's cgroup should have."};
  Family hold_target_{"hugeward_hold_target_bytes", MetricKind::gauge,
                      "What should be held on a node now."};
};

}  // namespace hugeward
