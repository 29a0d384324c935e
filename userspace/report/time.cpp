#include "report/time.hpp"

#include <fmt/chrono.h>

#include <ctime>

#include "model/error.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

// WallTime counts nanoseconds in 64 bits.
bool is_representable(const std::tm& parts) {
  const int year = parts.tm_year + 1900;
  return year >= 1970 && year < 2200;
}

}  // namespace

WallTime wall_time(Instant instant) { return WallTime::clock::now() - (Clock::now() - instant); }

std::string rfc3339(WallTime time) {
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(WallTime::clock::to_time_t(second)),
                     (time - second) / std::chrono::milliseconds(1));
}

WallTime parse_rfc3339(const std::string& text) {
  std::tm parts{};
  const char* rest = strptime(text.c_str(), "%FT%T.", &parts);
  const auto milliseconds =
      parse_integer(std::string_view(rest != nullptr ? rest : "").substr(0, 3));
  if (!milliseconds || !is_representable(parts)) {
    throw Error("'{}' is not a time", printable(text));
  }
  return WallTime::clock::from_time_t(timegm(&parts)) + std::chrono::milliseconds(*milliseconds);
}

std::string local_time(WallTime time, WallTime now) {
  const std::tm then = fmt::localtime(WallTime::clock::to_time_t(time));
  const std::tm today = fmt::localtime(WallTime::clock::to_time_t(now));
  return then.tm_year == today.tm_year && then.tm_yday == today.tm_yday
             ? fmt::format("{:%T}", then)
             : fmt::format("{:%F %T}", then);
}

std::string zoned_time(WallTime time) {
  return fmt::format("{:%F %T %Z}", fmt::localtime(WallTime::clock::to_time_t(time)));
}

std::optional<WallTime> parse_given_time(std::string text, WallTime now) {
  if (const auto dot = text.find('.'); dot != std::string::npos) {
    text.erase(dot, text.find_first_not_of("0123456789", dot + 1) - dot);
  }
  for (const std::string_view format : {"%FT%T%z", "%F %T", "%F %R", "%F", "%T", "%R"}) {
    std::tm parts = fmt::localtime(WallTime::clock::to_time_t(now));
    parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
    parts.tm_isdst = -1;
    const char* rest = strptime(text.c_str(), format.data(), &parts);
    if (rest == nullptr || *rest != '\0' || !is_representable(parts)) {
      continue;
    }
    const std::time_t offset = parts.tm_gmtoff;
    const WallTime time = WallTime::clock::from_time_t(
        format.ends_with("%z") ? timegm(&parts) - offset : std::mktime(&parts));
    return time > now && !format.starts_with("%F") ? time - std::chrono::days(1) : time;
  }
  return std::nullopt;
}

}  // namespace hugeward
