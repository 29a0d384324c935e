#pragma once

#include <vector>

#include "model/finding.hpp"
#include "model/snapshot.hpp"

namespace hugeward {

// Worst first: in the order of kFindingKinds, then by size, nodes and subject.
std::vector<Finding> diagnose(const Snapshot& snapshot);

// False if the data for this kind of finding is missing. Its absence then proves nothing.
bool can_judge(const FindingKind& kind, const Snapshot& snapshot);

}  // namespace hugeward
