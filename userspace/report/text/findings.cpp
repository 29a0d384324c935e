#include "report/text/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hugeward {
namespace {

constexpr std::size_t kVerdictBytes = 79;  // and the newline
constexpr int kWordsIndent = 2;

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

std::string finding_words(const FindingReport& finding, const Style& style) {
  std::string text = style.paragraph(finding.message, kWordsIndent);
  if (!finding.advice.empty()) {
    text +=
        style.paragraph(style.paint(Tone::bold, "Advice:") + " " + finding.advice, kWordsIndent);
  }
  return text;
}

std::string findings_text(const std::vector<FindingReport>& findings, const Style& style) {
  std::string text;
  for (const FindingReport& finding : findings) {
    text += fmt::format("\n{} {}\n{}",
                        style.paint(tone_of(finding.severity), shouted(finding.severity)),
                        style.paint(Tone::bold, finding.title()), finding_words(finding, style));
  }
  return text;
}

std::string check_text(const std::vector<FindingReport>& findings, const Style& style) {
  if (findings.empty()) {
    return style.paint(Tone::green, "OK: no findings") + '\n';
  }
  return style.paint(tone_of(findings.front().severity), verdict(findings)) + '\n' +
         findings_text(findings, style);
}

}  // namespace hugeward
