#pragma once

#include <string>
#include <vector>

#include "report/reports.hpp"
#include "report/text/style.hpp"

namespace hugeward {

Tone tone_of(Severity severity);

// "1 critical, 2 warnings" or "no findings".
std::string findings_tally(const std::vector<FindingReport>& findings);
// The same, followed by ", 2 workloads refused in the last hour" if any were.
std::string status_tally(const StatusReport& status);

// The paragraphs and the advice that go below a title.
std::string indented_words(const std::vector<std::string>& paragraphs, const std::string& advice,
                           const Style& style);

// The findings and then the recent failures, each after an empty line.
std::string problems_text(const StatusReport& status, const Style& style);

// The first line fits the 80 bytes that node-problem-detector keeps.
std::string check_text(const StatusReport& status, const Style& style);

}  // namespace hugeward
