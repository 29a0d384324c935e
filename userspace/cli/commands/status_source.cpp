#include "cli/commands/status_source.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "agent/report_socket.hpp"
#include "cli/commands/run.hpp"
#include "cli/flags/common.hpp"
#include "cli/flags/log.hpp"
#include "cli/flags/reservation.hpp"
#include "diagnose/findings.hpp"

namespace hugeward {

void StatusSource::declare(Flags& flags) {
  declare_reservation_flags(flags, options_.reservations);
  for (const Flag& flag : flags.all()) {
    if (flag.section.heading == kReservationHeading) {
      reservation_flags_.push_back(flag.shown.name);
    }
  }
  declare_path_flags(flags, options_.paths);
  declare_probe_flag(flags, options_.disabled_probes);
  declare_runtime_dir_flag(flags, runtime_dir_);
  declare_log_flags(flags, log_);
}

StatusReport StatusSource::read(const Command& command, Observation observation) {
  start_logging(log_);
  // A reservation on the command line asks "what if", which the agent cannot answer. Those in the
  // settings file are the ones that the agent uses anyway.
  const bool what_if = std::ranges::any_of(
      reservation_flags_, [&](const std::string& flag) { return command.on_command_line(flag); });
  StatusReport status = from_agent_or_machine(what_if, observation);
  // Findings are sorted worst first, so these critical ones go before the first warning.
  auto at = std::ranges::find(status.findings, Severity::warning, &FindingReport::severity);
  for (const auto& [message, advice] :
       agent_start_problems(command.settings_file, SettingsFor::this_machine)) {
    const Finding finding{.kind = finding_kind("config_invalid"),
                          .subject = command.settings_file.path,
                          .message = message,
                          .advice = advice};
    at = status.findings.insert(at, report_of(finding)) + 1;
  }
  return status;
}

StatusReport StatusSource::from_agent_or_machine(bool what_if, Observation observation) {
  if (auto status = what_if ? std::nullopt : from_agent()) {
    observer_.reset();
    return std::move(*status);
  }
  if (!observer_) {
    observer_.emplace(options_, observation);
  }
  const Snapshot snapshot = observer_->snapshot();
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
