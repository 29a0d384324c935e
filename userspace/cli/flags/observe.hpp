#pragma once

#include <cstddef>

#include "cli/flags/flags.hpp"
#include "observe/observer.hpp"

namespace hugeward {

// The flags of every command that looks at the machine: reservations, paths and probes.
void declare_observe_flags(Flags& flags, ObserveOptions& options);

// --max-workloads.
void declare_max_workloads_flag(Flags& flags, std::size_t& most);

}  // namespace hugeward
