#include "report/page/why_page.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/text.hpp"
#include "report/page/html.hpp"
#include "report/time.hpp"

namespace hugeward {

std::string why_page(const HistoryReport& history, const Suspect& suspect) {
  std::string body = fmt::format(
      "<form><label>Workload <input name=workload value=\"{}\"></label> "
      "<button>Show</button> <button formaction=why.json>JSON</button></form>\n",
      html(printable_line(suspect.workload)));
  for (const std::string& remark : remarks_on(history, suspect)) {
    body += fmt::format("<p class=name>{}\n", html(remark));
  }
  std::vector<TimelineItem> items = timeline_of(history, suspect);
  std::ranges::reverse(items);
  for (const TimelineItem& item : items) {
    body += timed_item_html(item, history.time);
  }
  return html_document("History of " + host_name(),
                       fmt::format("newest first &middot; {} &middot; <a href=\"./\">status</a>",
                                   html(zoned_time(history.time))),
                       body);
}

}  // namespace hugeward
