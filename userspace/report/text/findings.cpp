#include "report/text/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/text/why.hpp"

namespace hugeward {
namespace {

constexpr std::size_t kVerdictBytes = 79;  // and the newline
constexpr int kWordsIndent = 2;
// The history keeps no more failures of one tenant.
constexpr std::int64_t kMayBeCutShort = 100;
constexpr std::string_view kRunbookUrl = "file:///usr/share/doc/hugeward/runbook.md";

std::string_view shouted(Severity severity) {
  return severity == Severity::critical ? "CRITICAL" : "WARNING";
}

std::string verdict(const std::vector<FindingReport>& findings) {
  const FindingReport& worst = findings.front();
  const std::string more =
      findings.size() > 1 ? fmt::format(" and {} more", findings.size() - 1) : "";
  const std::string full = fmt::format("{}: {}{}", shouted(worst.severity), worst.title(), more);
  return full.size() <= kVerdictBytes
             ? full
             : fmt::format("{}: {}{}", shouted(worst.severity), worst.name, more);
}

std::string all_clear(const StatusReport& status) {
  return status.from_agent ? "OK: " + status_tally(status)
                           : "OK: no findings, but no agent answered, and only it sees failures";
}

std::string runbook_line(std::string_view anchor, const Style& style) {
  return fmt::format("{:{}}{}\n", "", kWordsIndent,
                     style.paint(Tone::dim, fmt::format("{}#{}", kRunbookUrl, anchor)));
}

}  // namespace

Tone tone_of(Severity severity) {
  return severity == Severity::critical ? Tone::red : Tone::yellow;
}

std::string findings_tally(const std::vector<FindingReport>& findings) {
  const auto critical = std::count_if(findings.begin(), findings.end(), [](const auto& finding) {
    return finding.severity == Severity::critical;
  });
  const auto warnings = std::ssize(findings) - critical;
  std::string tally = critical > 0 ? fmt::format("{} critical", critical) : "";
  if (warnings > 0) {
    tally +=
        fmt::format("{}{} warning{}", critical > 0 ? ", " : "", warnings, warnings > 1 ? "s" : "");
  }
  return tally.empty() ? "no findings" : tally;
}

std::string status_tally(const StatusReport& status) {
  const std::int64_t refused = std::ssize(status.recent_failures) + status.recent_failures_omitted;
  return findings_tally(status.findings) +
         (refused == 0 ? ""
                       : fmt::format(", {}{} workload{} refused in the last hour",
                                     refused >= kMayBeCutShort ? "at least " : "", refused,
                                     refused > 1 ? "s" : ""));
}

std::string indented_words(const std::vector<std::string>& paragraphs, const std::string& advice,
                           const Style& style) {
  std::string text;
  for (const std::string& paragraph : paragraphs) {
    text += style.paragraph(paragraph, kWordsIndent);
  }
  if (!advice.empty()) {
    text += style.paragraph(style.paint(Tone::bold, "Advice:") + " " + advice, kWordsIndent);
  }
  return text;
}

std::string problems_text(const StatusReport& status, const Style& style) {
  std::string text;
  for (const FindingReport& finding : status.findings) {
    text += fmt::format("\n{} {}\n{}{}",
                        style.paint(tone_of(finding.severity), shouted(finding.severity)),
                        style.paint(Tone::bold, finding.title()),
                        indented_words({finding.message}, finding.advice, style),
                        runbook_line(finding.name, style));
  }
  for (const IncidentReport& failure : status.recent_failures) {
    const TimelineItem item = item_of(failure, status.time);
    text += '\n' + item_text(item, status.time, style) + runbook_line(item.runbook, style);
  }
  if (status.recent_failures_omitted > 0) {
    text += '\n' + style.paragraph(fmt::format("and {} more; hugeward why lists every failure",
                                               status.recent_failures_omitted));
  }
  return text;
}

std::string check_text(const StatusReport& status, const Style& style) {
  const std::string first_line =
      status.findings.empty()
          ? style.paint(Tone::green, all_clear(status))
          : style.paint(tone_of(status.findings.front().severity), verdict(status.findings));
  return first_line + '\n' + problems_text(status, style);
}

}  // namespace hugeward
