#pragma once

#include <string>

#include "model/units.hpp"

namespace hugeward {

// Counts back from the present wall time, so events keep their order when the clock is set.
WallTime wall_time(Instant instant);

// "2027-01-02T17:45:33.120Z", and back. The parser throws.
std::string rfc3339(WallTime time);
WallTime parse_rfc3339(const std::string& text);

// In the local zone: "17:45:33", with the date in front unless it is that of `now`.
std::string local_time(WallTime time, WallTime now);

}  // namespace hugeward
