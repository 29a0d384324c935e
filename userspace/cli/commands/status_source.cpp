#include "cli/commands/status_source.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "agent/report_socket.hpp"
#include "cli/flags/common.hpp"
#include "cli/flags/log.hpp"
#include "cli/flags/reservation.hpp"
#include "diagnose/findings.hpp"

namespace hugeward {

void StatusSource::declare(Flags& flags) {
  const auto earlier = std::ssize(flags.names());
  declare_reservation_flags(flags, options_.reservations);
  reservation_flags_ = flags.names();
  reservation_flags_.erase(reservation_flags_.begin(), reservation_flags_.begin() + earlier);
  declare_path_flags(flags, options_.paths);
  declare_probe_flag(flags, options_.disabled_probes);
  declare_runtime_dir_flag(flags, runtime_dir_);
  declare_log_flags(flags, log_);
}

StatusReport StatusSource::read(const Command& command, Watch watch) {
  start_logging(log_);
  // Reservations in the settings file are the agent's own; on the command line they ask "what if".
  const bool what_if = std::ranges::any_of(reservation_flags_, [&](const std::string& flag) {
    return command.origins.contains(flag) && command.origins.at(flag) == Command::kCommandLine;
  });
  if (auto status = what_if ? std::nullopt : from_agent()) {
    observer_.reset();
    return std::move(*status);
  }
  if (!observer_) {
    observer_.emplace(options_, watch);
  }
  const Snapshot& snapshot = observer_->snapshot();
  return status_of(snapshot, diagnose(snapshot));
}

std::optional<StatusReport> StatusSource::from_agent() {
  try {
    if (auto report = ask_agent(runtime_dir_)) {
      return std::move(report->status);
    }
  } catch (const Error& error) {
    if (!observer_) {
      spdlog::warn("{}; looking without it", error.what());
    }
  }
  return std::nullopt;
}

}  // namespace hugeward
