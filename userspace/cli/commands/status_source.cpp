#include "cli/commands/status_source.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "agent/report_socket.hpp"
#include "cli/commands/run.hpp"
#include "cli/flags/common.hpp"
#include "cli/flags/log.hpp"
#include "cli/flags/reservation.hpp"
#include "diagnose/findings.hpp"
#include "history/history.hpp"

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
  declare_state_dir_flag(flags, state_dir_);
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
  std::vector<Gap> gaps;
  if (auto status = what_if ? std::nullopt : from_agent(gaps)) {
    observer_.reset();
    return std::move(*status);
  }
  if (!observer_) {
    observer_.emplace(options_, observation);
  }
  const Snapshot snapshot = observer_->snapshot();
  StatusReport status = status_of(snapshot, diagnose(snapshot, {}, gaps));
  try {
    add_recent_failures(status, stored_history(state_dir_).value_or(HistoryReport{}));
  } catch (const Error& error) {
    spdlog::debug("{}", error.what());  // the answer says anyway that it lacks the agent's view
  }
  return status;
}

// An agent that was stopped or never started is no gap: these commands also serve without one.
std::optional<StatusReport> StatusSource::from_agent(std::vector<Gap>& gaps) {
  const auto add_gap = [&](const std::string& cause) {
    gaps.push_back({"the agent", cause, "failures, alerts and enforcement",
                    "read its log, as with journalctl -u hugeward, and start it again"});
  };
  try {
    if (auto report = ask_agent(runtime_dir_)) {
      return std::move(report->status);
    }
    if (has_left_socket(runtime_dir_)) {
      add_gap("it was killed or has crashed");
    }
  } catch (const Error& error) {
    if (!observer_) {
      spdlog::warn("{}; looking without it", error.what());
    }
    if (dynamic_cast<const OnlyForRoot*>(&error) == nullptr) {
      add_gap(error.what());
    }
  }
  return std::nullopt;
}

}  // namespace hugeward
