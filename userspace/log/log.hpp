#pragma once

#include <cstdint>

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

}  // namespace hugeward
