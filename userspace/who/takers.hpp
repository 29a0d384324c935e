#pragma once

#include <vector>

#include "model/keeper.hpp"
#include "report/reports.hpp"

namespace hugeward {

// The kernel charges a page to the nearest cgroup that has the hugetlb controller, and keeps no
// other record of who took it. The agent does. For pages that no process or file keeps, this adds
// the agent's answer to their note, if it accounts for exactly those pages.
void name_takers(std::vector<Keeper>& keepers, const std::vector<UseReport>& seen_by_agent);

}  // namespace hugeward
