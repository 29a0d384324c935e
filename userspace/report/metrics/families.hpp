#pragma once

#include <vector>

#include "model/enforcement.hpp"
#include "model/finding.hpp"
#include "model/snapshot.hpp"
#include "report/metrics/exposition.hpp"

// The parts of a scrape, with a file for each. docs/metrics.md lists their families.
namespace hugeward {

// The cgroup is a label only where the names do not tell a workload from all others. That happens
// to a restarted container, whose predecessor's pages may outlive it.
Labels workload_labels(const Workload& workload, bool shares_names);

void add_pool_metrics(Exposition& exposition, const Snapshot& snapshot);
void add_counter_metrics(Exposition& exposition, const Snapshot& snapshot);
void add_finding_metrics(Exposition& exposition, const Snapshot& snapshot,
                         const std::vector<Finding>& findings);
void add_health_metrics(Exposition& exposition, const Snapshot& snapshot);
void add_enforcement_metrics(Exposition& exposition, const Enforcement& enforcement);
void add_workload_metrics(Exposition& exposition, const Snapshot& snapshot,
                          std::size_t max_workloads);
void add_harm_metrics(Exposition& exposition, const Snapshot& snapshot,
                      const std::vector<Finding>& findings, std::size_t max_workloads);

}  // namespace hugeward
