#include "cli/flags/log.hpp"

#include "cli/flags/choice.hpp"

namespace hugeward {

void declare_log_flags(Flags& flags, LogOptions& options) {
  flags.section("Logging", /*essential=*/false);
  flags.parsed({"--log.level", "info", "The least that is logged: debug, info, warn or error"},
               choice(options.level, {{"debug", LogLevel::debug},
                                      {"info", LogLevel::info},
                                      {"warn", LogLevel::warn},
                                      {"error", LogLevel::error}}));
  flags.parsed({"--log.format", "logfmt", "How lines are written: logfmt, json or plain"},
               choice(options.format, {{"logfmt", LogFormat::logfmt},
                                       {"json", LogFormat::json},
                                       {"plain", LogFormat::plain}}));
}

}  // namespace hugeward
