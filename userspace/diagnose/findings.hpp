#pragma once

#include <vector>

#include "model/enforcement.hpp"
#include "model/finding.hpp"
#include "model/snapshot.hpp"

namespace hugeward {

// Worst first: by severity, in the order of kFindingKinds, then by size, nodes and subject.
// An agent also passes what it enforces, and the parts of itself that are missing.
std::vector<Finding> diagnose(const Snapshot& snapshot, const Enforcement& enforcement = {},
                              const std::vector<Gap>& agent_gaps = {});

// False if the data for this kind of finding is missing. Its absence then proves nothing.
bool can_judge(const FindingKind& kind, const Snapshot& snapshot);

}  // namespace hugeward
