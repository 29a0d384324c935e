#pragma once

#include <vector>

#include "model/snapshot.hpp"
#include "report/limit_cache.hpp"
#include "report/metrics/exposition.hpp"

namespace hugeward {

// The families whose series come and go with workloads.
class WorkloadMetrics {
 public:
  // Past `max_workloads`, the smallest are only counted.
  void update(const Snapshot& snapshot, std::size_t max_workloads);
  void collect(std::vector<Fragment*>& fragments);

 private:
  LimitCache limits_;
  Family used_{"hugeward_workload_used_bytes", MetricKind::gauge,
               "Pages that a workload has on a node."};
  Family limit_{"hugeward_workload_limit_bytes", MetricKind::gauge,
                "The lowest hugetlb limit on a workload or on a cgroup above it."};
  Family omitted_{"hugeward_workloads_omitted", MetricKind::gauge,
                  "Workloads without series, because there are more than --max-workloads."};
};

}  // namespace hugeward
