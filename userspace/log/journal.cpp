#include "log/journal.hpp"

#include <spdlog/spdlog.h>

namespace hugeward {

void Journal::record(const NewFailures& failures, const std::vector<Finding>& findings,
                     Instant now) {
  if (now >= period_end_) {
    end_period(now);
  }
  log_failures(failures);
  log_findings(findings);
}

void Journal::end_period(Instant now) {
  if (unlogged_failures_ > 0) {
    spdlog::warn("{} more failures in the last minute were not logged one by one; see hugeward why",
                 unlogged_failures_);
  }
  period_end_ = now + kPeriod;
  lines_.clear();
  unlogged_failures_ = 0;
  owes_ = false;
}

bool Journal::may_log(std::string_view sort, const std::string& topic) {
  int& of_sort = lines_[std::string(sort)];
  if (of_sort >= kLinesOfOneSort || lines_[topic] >= kLinesOnOneTopic) {
    owes_ = true;
    return false;
  }
  ++of_sort;
  ++lines_[topic];
  return true;
}

void Journal::log_failures(const NewFailures& failures) {
  unlogged_failures_ += failures.repeats;
  for (const IncidentReport& failure : failures.first_seen) {
    const std::string cause = failure.cause.value_or("");
    if (may_log("failure", failure.workload.label + cause + failure.outcome.value_or(""))) {
      spdlog::warn("failure {}{}: {}", cause,
                   failure.count > 1 ? fmt::format(" ({} times)", failure.count) : "",
                   failure.message);
    } else {
      unlogged_failures_ += failure.count;
    }
  }
  owes_ = owes_ || unlogged_failures_ > 0;
}

void Journal::log_findings(const std::vector<Finding>& findings) {
  const auto may_log_change = [&](const FindingReport& report) {
    return may_log(name_of(report.severity), report.title() + report.subject);
  };
  std::map<FindingKey, FindingReport> raised;
  for (const Finding& finding : findings) {
    if (auto known = raised_.extract(key_of(finding))) {
      raised.insert(std::move(known));
    } else if (FindingReport report = report_of(finding); may_log_change(report)) {
      spdlog::log(report.severity == Severity::critical ? spdlog::level::err : spdlog::level::warn,
                  "raised {}: {}{}{}", report.title(), report.message,
                  report.advice.empty() ? "" : "; ", report.advice);
      raised.emplace(key_of(finding), std::move(report));
    }
  }
  for (auto& [key, report] : raised_) {
    if (may_log_change(report)) {
      spdlog::info("cleared {}{}{}", report.title(), report.subject.empty() ? "" : ": ",
                   report.subject);
    } else {
      raised.emplace(key, std::move(report));
    }
  }
  raised_ = std::move(raised);
}

}  // namespace hugeward
