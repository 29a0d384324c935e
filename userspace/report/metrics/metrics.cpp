#include "report/metrics/metrics.hpp"

#include <utility>

#include "report/metrics/families.hpp"

namespace hugeward {

std::string metrics_text(const Snapshot& snapshot, const std::vector<Finding>& findings,
                         const Enforcement& enforcement, std::size_t max_workloads,
                         std::optional<bool> last_reload_successful) {
  Exposition exposition;
  add_pool_metrics(exposition, snapshot);
  add_counter_metrics(exposition, snapshot);
  add_finding_metrics(exposition, snapshot, findings);
  add_health_metrics(exposition, snapshot);
  if (last_reload_successful) {
    exposition
        .gauge("hugeward_config_last_reload_successful",
               "0 if the agent refused the last reload of its settings, else 1.")
        .add(*last_reload_successful ? 1 : 0, {});
  }
  add_enforcement_metrics(exposition, enforcement);
  add_workload_metrics(exposition, snapshot, max_workloads);
  add_harm_metrics(exposition, snapshot, findings, max_workloads);
  return std::move(exposition).text();
}

}  // namespace hugeward
