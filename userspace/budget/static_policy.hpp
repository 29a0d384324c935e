#pragma once

#include "budget/machine.hpp"
#include "budget/problem.hpp"
#include "budget/settings.hpp"

namespace hugeward {

// What the Memory Manager's Static policy demands of reservedMemory.
void check_static_policy(const Settings& settings, const Machine& machine, Problems& problems);

// The problem to report when reservedMemory names a NUMA node that the machine does not have.
Problem missing_node(const Sourced<NodeAmount>& entry, const Machine& machine, PlanVerdict verdict);

}  // namespace hugeward
