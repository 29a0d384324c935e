#pragma once

#include <string_view>

#include "model/units.hpp"

namespace hugeward {

// "500ms", "1.5s", "2m", "1h" or "7d"; a bare number is seconds. Throws unless it is above zero.
Clock::duration parse_duration(std::string_view text);

}  // namespace hugeward
