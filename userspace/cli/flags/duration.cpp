#include "cli/flags/duration.hpp"

#include <charconv>
#include <map>

#include "model/error.hpp"

namespace hugeward {

Clock::duration parse_duration(std::string_view text) {
  static const std::map<std::string_view, double> kSecondsIn{
      {"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 24 * 3600}};
  constexpr double kYear = 365 * 24 * 3600;
  double number = 0;
  const char* end = text.data() + text.size();
  const auto unit = kSecondsIn.find(std::string_view(
      std::from_chars(text.data(), end, number, std::chars_format::fixed).ptr, end));
  const double seconds = unit != kSecondsIn.end() ? number * unit->second : 0;
  if (seconds >= 1e-3 && seconds <= kYear) {
    return std::chrono::round<Clock::duration>(std::chrono::duration<double>(seconds));
  }
  throw Error("\"{}\" is not a time between 1ms and a year", text);
}

}  // namespace hugeward
