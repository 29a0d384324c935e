#pragma once

#include <string>
#include <vector>

#include "report/reports.hpp"
#include "report/text/style.hpp"

namespace hugeward {

Tone tone_of(Severity severity);

// "1 critical, 2 warnings" or "no findings".
std::string findings_tally(const std::vector<FindingReport>& findings);

// A finding's message and advice, indented below its title.
std::string finding_words(const FindingReport& finding, const Style& style);

// Each finding's title, message and advice, after an empty line.
std::string findings_text(const std::vector<FindingReport>& findings, const Style& style);

// The first line fits the 80 bytes that node-problem-detector keeps. Findings are worst first.
std::string check_text(const std::vector<FindingReport>& findings, const Style& style);

}  // namespace hugeward
