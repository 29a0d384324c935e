#pragma once

#include <functional>
#include <optional>
#include <string>

#include "budget/settings.hpp"
#include "kubelet/reservation_options.hpp"

namespace hugeward {

// Returns where one of hugeward's flags was set, or nothing if overlay() should ignore that flag.
using OriginOf = std::function<std::optional<std::string>(const std::string& flag)>;

// Overrides the kubelet's settings with hugeward's own, key by key.
Settings overlay(Settings settings, const ReservationOptions& options, const OriginOf& origin_of);

}  // namespace hugeward
