#include "report/text/why.hpp"

#include <fmt/format.h>

#include "report/text/findings.hpp"
#include "report/time.hpp"

namespace hugeward {

std::string item_text(const TimelineItem& item, WallTime now, const Style& style) {
  return fmt::format("{}  {}{}{}\n{}", style.paint(Tone::dim, local_time(item.time, now)),
                     style.paint(item.tone, item.event),
                     item.title.empty() ? "" : " " + style.paint(Tone::bold, item.title),
                     item.details, indented_words(item.paragraphs, item.advice, style));
}

std::string why_text(const HistoryReport& history, const Suspect& suspect, const Style& style) {
  std::vector<std::string> paragraphs;
  for (const TimelineItem& item : timeline_of(history, suspect)) {
    paragraphs.push_back(item_text(item, history.time, style));
  }
  for (const std::string& remark : remarks_on(history, suspect)) {
    paragraphs.push_back(style.paragraph(remark));
  }
  return fmt::to_string(fmt::join(paragraphs, "\n"));
}

}  // namespace hugeward
