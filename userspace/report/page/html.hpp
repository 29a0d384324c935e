#pragma once

#include <string>
#include <string_view>

#include "report/timeline.hpp"

// What the agent's pages share. Each is one document that needs no script and no other file.
// Links are relative, so that they work behind a proxy that adds a prefix.

namespace hugeward {

std::string html(std::string_view text);

// `title` is text. `summary` and `body` are HTML.
std::string html_document(std::string_view title, std::string_view summary, std::string_view body);

// A box for a finding, a failure or another event. `lead` is the text before its title.
std::string item_html(const TimelineItem& item, std::string_view lead);
// The same, led by the item's time and event.
std::string timed_item_html(const TimelineItem& item, WallTime now);

}  // namespace hugeward
