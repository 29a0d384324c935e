#pragma once

#include "cli/command_line.hpp"
#include "kubelet/reservation_options.hpp"

namespace hugeward {

// Gives a cgroup's path one slash before each name, and none after.
Flags::Parser cgroup_parser(std::string& cgroup);

void declare_reservation_flags(Flags& flags, ReservationOptions& options);

}  // namespace hugeward
