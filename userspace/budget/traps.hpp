#pragma once

#include "budget/machine.hpp"
#include "budget/problem.hpp"
#include "budget/settings.hpp"

namespace hugeward {

// Finds reservations that the kubelet silently accepts, but that do not have the intended effect.
void check_reservations(const Settings& settings, const Machine& machine, Problems& problems);

// Finds reserved cgroups that get a hugepage limit of 0 from the `kubelet` settings. That is an
// error if `effective` reserves the page size for them, and otherwise a warning.
void check_zero_limits(const Settings& kubelet, const Settings& effective, const Machine& machine,
                       Problems& problems);

}  // namespace hugeward
