#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "log/log.hpp"
#include "model/finding_key.hpp"
#include "report/reports.hpp"

namespace hugeward {

// Logs each failure and each change of a finding in one sentence, up to a quota for the minute.
// When the minute ends, it logs how many failures it left out, and catches up on the findings.
class Journal {
 public:
  static constexpr Clock::duration kPeriod = std::chrono::minutes(1);
  static constexpr int kLinesOnOneTopic = 6;    // a finding, or a workload's failures of one kind
  static constexpr int kLinesOfOneTenant = 20;  // about its failures
  static constexpr int kLinesOfOneSort = 60;    // failures, critical findings, or warnings

  using Writer = std::function<void(LogLevel, std::string_view, const LogFields&)>;

  explicit Journal(Writer write = log_with_fields) : write_(std::move(write)) {}

  void record(const NewFailures& failures, const std::vector<Finding>& findings, Instant now);

  // When `record` should be called again, so that nothing stays held back.
  Instant next_due() const { return owes_ ? period_end_ : kNever; }

 private:
  struct Raised {
    FindingReport report;
    VictimIds victims;
  };

  void end_period(Instant now);
  // Takes a line from each quota, unless one of them is used up.
  bool may_log(std::initializer_list<std::pair<std::string, int>> quotas);
  void log_failures(const NewFailures& failures);
  void log_findings(const std::vector<Finding>& findings);

  Writer write_;
  Instant period_end_;
  std::map<std::string, int, std::less<>> lines_;  // of this period, by quota
  std::int64_t unlogged_failures_ = 0;
  bool owes_ = false;                    // something was left out in this period
  std::map<FindingKey, Raised> raised_;  // the findings that the log shows as raised
};

}  // namespace hugeward
