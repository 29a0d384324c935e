#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/enforcement.hpp"
#include "model/finding.hpp"
#include "model/snapshot.hpp"

namespace hugeward {

// One scrape, in Prometheus's text format. What cannot be known has no series, rather than a 0.
// Only the `max_workloads` largest workloads get series of their own.
std::string metrics_text(const Snapshot& snapshot, const std::vector<Finding>& findings,
                         const Enforcement& enforcement, std::size_t max_workloads,
                         std::optional<bool> last_reload_successful = {});

}  // namespace hugeward
