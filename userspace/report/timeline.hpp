#pragma once

#include <string>
#include <vector>

#include "report/reports.hpp"
#include "report/suspect.hpp"
#include "report/text/style.hpp"

// The history in words. The terminal and the web page only lay these out.

namespace hugeward {

struct TimelineItem {
  WallTime time;
  Tone tone = Tone::plain;
  std::string event;    // "failure", "raised"
  std::string title;    // a cause, or a finding and its place
  std::string details;  // ", 3 times until 17:45:33"
  std::vector<std::string> paragraphs;
  std::string advice;
  std::string runbook;  // the anchor of its entry there, if it has one
};

TimelineItem item_of(const IncidentReport& incident, WallTime now);

// Oldest first.
std::vector<TimelineItem> timeline_of(const HistoryReport& history, const Suspect& suspect);

// What the reader must know besides, above all what an empty timeline does and does not prove.
std::vector<std::string> remarks_on(const HistoryReport& history, const Suspect& suspect);

}  // namespace hugeward
