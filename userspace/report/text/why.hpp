#pragma once

#include <string>

#include "report/reports.hpp"
#include "report/text/style.hpp"
#include "report/timeline.hpp"

namespace hugeward {

std::string item_text(const TimelineItem& item, WallTime now, const Style& style);

// Failures, spills and findings in order of time.
std::string why_text(const HistoryReport& history, const Suspect& suspect, const Style& style);

}  // namespace hugeward
