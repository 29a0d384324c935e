#pragma once

#include <string_view>

#include "model/units.hpp"

namespace hugeward {

// "500ms", "1.5s", "2m" or "1h"; a bare number is seconds. Throws unless it is above zero.
Clock::duration parse_duration(std::string_view text);

}  // namespace hugeward
