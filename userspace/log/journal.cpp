#include "log/journal.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hugeward {
namespace {

LogFields log_fields(const IncidentReport& failure) {
  return {{"workload", failure.workload.label},
          {"container", failure.workload.container},
          {"cause", failure.cause.value_or("")},
          {"outcome", failure.outcome.value_or("")},
          {"numa_node", failure.node ? std::to_string(*failure.node) : ""},
          {"size", failure.size.name()},
          {"pid", std::to_string(failure.pid)}};
}

LogFields log_fields(const FindingReport& finding) {
  return {{"finding", finding.name},
          {"numa_node", finding.nodes.to_string()},
          {"size", finding.size ? finding.size->name() : ""}};
}

// A finding about one workload names it and its cause.
LogFields log_fields(const FindingReport& finding, const std::vector<Victim>& victims) {
  LogFields all = log_fields(finding);
  if (victims.size() == 1) {
    all.emplace_back("workload", victims.front().workload->label());
    all.emplace_back("cause", name_of(victims.front().cause));
  }
  return all;
}

std::string raised_line(const FindingReport& finding) {
  const std::string_view joint = finding.message.ends_with('.') ? " " : "; ";
  return fmt::format("raised {}: {}{}{}", finding.title(), finding.message,
                     finding.advice.empty() ? "" : joint, finding.advice);
}

}  // namespace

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
    write_(LogLevel::warn,
           fmt::format(
               "{} more failures in the last minute were not logged one by one; see hugeward why",
               unlogged_failures_),
           {});
  }
  period_end_ = now + kPeriod;
  lines_.clear();
  unlogged_failures_ = 0;
  owes_ = false;
}

bool Journal::may_log(std::initializer_list<std::pair<std::string, int>> quotas) {
  const auto is_used_up = [this](const auto& quota) {
    return lines_.contains(quota.first) && lines_.at(quota.first) >= quota.second;
  };
  if (std::ranges::any_of(quotas, is_used_up)) {
    owes_ = true;
    return false;
  }
  for (const auto& [name, most] : quotas) {
    ++lines_[name];
  }
  return true;
}

void Journal::log_failures(const NewFailures& failures) {
  unlogged_failures_ += failures.repeats;
  for (const IncidentReport& failure : failures.first_seen) {
    const std::string cause = failure.cause.value_or("");
    const std::string tenant = "tenant " + failure.tenant();
    const std::string topic =
        tenant + failure.workload.full_name() + cause + failure.outcome.value_or("");
    if (may_log({{"failure", kLinesOfOneSort},
                 {tenant, kLinesOfOneTenant},
                 {topic, kLinesOnOneTopic}})) {
      write_(LogLevel::warn,
             fmt::format("failure {}{}: {}", cause,
                         failure.count > 1 ? fmt::format(" ({} times)", failure.count) : "",
                         failure.message),
             log_fields(failure));
    } else {
      unlogged_failures_ += failure.count;
    }
  }
  owes_ = owes_ || unlogged_failures_ > 0;
}

void Journal::log_findings(const std::vector<Finding>& findings) {
  const auto may_log_change = [&](const FindingReport& report) {
    return may_log({{std::string(name_of(report.severity)), kLinesOfOneSort},
                    {report.title() + report.subject, kLinesOnOneTopic}});
  };
  std::map<FindingKey, Raised> raised;
  for (const Finding& finding : findings) {
    if (raised.contains(key_of(finding))) {
      continue;
    }
    VictimIds victims = victims_of(finding);
    auto known = raised_.extract(key_of(finding));
    if (known && !has_new_victim(known.mapped().victims, victims)) {
      known.mapped().victims = std::move(victims);
    } else if (FindingReport report = report_of(finding); may_log_change(report)) {
      write_(report.severity == Severity::critical ? LogLevel::error : LogLevel::warn,
             raised_line(report), log_fields(report, finding.victims));
      raised[key_of(finding)] = {std::move(report), std::move(victims)};
      continue;
    }
    raised.insert(std::move(known));
  }
  for (auto& [key, ended] : raised_) {
    const FindingReport& report = ended.report;
    if (may_log_change(report)) {
      write_(LogLevel::info,
             fmt::format("cleared {}{}{}", report.title(), report.subject.empty() ? "" : ": ",
                         report.subject),
             log_fields(report));
    } else {
      raised.emplace(key, std::move(ended));
    }
  }
  raised_ = std::move(raised);
}

}  // namespace hugeward
