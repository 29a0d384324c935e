#pragma once

#include <optional>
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
// "2027-01-02 17:45:33 CET".
std::string zoned_time(WallTime time);

// Reads a time as a person gives it: RFC 3339, or a local date, time of day, or both. A time of day
// alone is the last one up to `now`.
std::optional<WallTime> parse_given_time(std::string text, WallTime now);

}  // namespace hugeward
