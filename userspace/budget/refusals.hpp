#pragma once

#include "budget/machine.hpp"
#include "budget/problem.hpp"
#include "budget/settings.hpp"

namespace hugeward {

// The reasons why a kubelet with KEP-6252 would not start, in the order of its own checks.
Problems kubelet_refusals(const Settings& settings, const Machine& machine);

// What a kubelet without KEP-6252 also rejects: hugepages in systemReserved or kubeReserved.
Problems hugepage_key_refusals(const Settings& settings);

// These two checks of the kubelet also apply to hugeward's own settings.
void check_targets(const Settings& settings, Problems& problems);
void check_capacity(const Settings& settings, const Machine& machine, Problems& problems);

}  // namespace hugeward
