#pragma once

#include "cli/flags/flags.hpp"
#include "kubelet/reservation_options.hpp"

namespace hugeward {

inline constexpr const char* kReservationHeading =
    "Reservations (laid over the kubelet's, key by key)";

// Gives a cgroup's path one slash before each name, and none after.
Flags::Parser cgroup_parser(std::string& cgroup);

void declare_reservation_flags(Flags& flags, ReservationOptions& options);

}  // namespace hugeward
