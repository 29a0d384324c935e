#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hugeward {

enum class LogLevel : std::uint8_t { debug, info, warn, error };
enum class LogFormat : std::uint8_t { plain, logfmt, json };

struct LogOptions {
  LogLevel level = LogLevel::warn;
  LogFormat format = LogFormat::plain;

  bool operator==(const LogOptions&) const = default;
};

// What becomes of a line when nobody reads stderr.
enum class WhenBlocked : std::uint8_t { wait, drop };

// Sends spdlog's messages to stderr, one printable line each.
void start_logging(const LogOptions& options, WhenBlocked when_blocked = WhenBlocked::wait);

using LogFields = std::vector<std::pair<std::string_view, std::string>>;

// spdlog has no fields, so this goes past it to the same stderr. Empty fields are left out, and so
// are all of them in the plain format. Logging must have been started.
void log_with_fields(LogLevel level, std::string_view message, const LogFields& fields);

}  // namespace hugeward
