#pragma once

#include <optional>
#include <string>

#include "report/reports.hpp"
#include "report/text/style.hpp"

namespace hugeward {

// The process or pod that the user asks about. If both are empty, it is everything.
struct Suspect {
  std::optional<int> pid;
  std::string pod;  // NAME or NAMESPACE/NAME
};

// Keeps the suspect's failures and spills, and the findings that stood at those times. If it has
// none, all findings are kept, since they are then the best clue to why a program gave up.
HistoryReport history_of(const Suspect& suspect, HistoryReport history);

// Failures, spills and findings in order of time.
std::string why_text(const HistoryReport& history, const Suspect& suspect, const Style& style);

}  // namespace hugeward
