#pragma once

#include "cli/flags/flags.hpp"
#include "kubelet/reservation_options.hpp"

namespace hugeward {

inline constexpr const char* kReservationHeading =
    "Reservations (laid over the kubelet's, key by key)";

// Stores a cgroup's path in its normal form: "a//b/" becomes "/a/b".
Flags::Parser cgroup_parser(std::string& cgroup);

void declare_reservation_flags(Flags& flags, ReservationOptions& options);

}  // namespace hugeward
