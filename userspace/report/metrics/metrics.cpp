#include "report/metrics/metrics.hpp"

#include <utility>

#include "report/metrics/families.hpp"

namespace hugeward {

std::string metrics_text(const Snapshot& snapshot, const std::vector<Finding>& findings,
                         const Enforcement& enforcement, std::size_t max_workloads) {
  Exposition exposition;
  add_pool_metrics(exposition, snapshot);
  add_counter_metrics(exposition, snapshot);
  add_finding_metrics(exposition, snapshot, findings);
  add_health_metrics(exposition, snapshot);
  add_enforcement_metrics(exposition, enforcement);
  add_workload_metrics(exposition, snapshot, max_workloads);
  add_harm_metrics(exposition, snapshot, findings, max_workloads);
  return std::move(exposition).text();
}

}  // namespace hugeward
