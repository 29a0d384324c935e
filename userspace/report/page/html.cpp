#include "report/page/html.hpp"

#include <fmt/format.h>

#include "model/text.hpp"
#include "report/time.hpp"

namespace hugeward {
namespace {

constexpr std::string_view kStyleSheet = R"(
:root { color-scheme: light dark; --line: #8884; --soft: #8882 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 66rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem; margin: 0 } h2 { font-size: 1.05rem; margin: 1.8rem 0 .3rem }
header p, .legend, .note { opacity: .75; margin: .3rem 0 }
section { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .6rem; text-align: right; white-space: nowrap;
         border-bottom: 1px solid var(--line) }
th { font-weight: 600 } .text { text-align: left } td.wide { width: 50%; min-width: 10rem }
.name { white-space: normal; overflow-wrap: anywhere }
.bar { display: flex; height: 1.3rem; position: relative } .bar span { min-width: 2px }
.bar b { position: absolute; top: -4px; bottom: -4px; border-left: 3px solid; margin-left: -1px }
.legend span { white-space: nowrap }
.legend i { display: inline-block; width: .8em; height: .8em; margin: 0 .3em 0 1em }
.pods { background: #3b7dd8 } .system { background: #2e9e6b } .kube { background: #35b8c9 }
.other { background: #a86bc9 } .held { background: #e0b030 } .unknown { background: #888 }
.free { background: var(--soft) }
article { border-left: 4px solid; padding: .4rem .9rem; margin: .6rem 0; background: var(--soft);
          overflow-wrap: anywhere }
article p { margin: .25rem 0 } .critical { border-color: #d6352b } .warning { border-color: #e0a010 }
.calm { border-color: #2e9e6b } .quiet { border-color: #888 } article a { float: right }
form { margin: 1rem 0 } input, button { font: inherit } input { width: min(16rem, 40%) }
code { font-size: .9em; background: var(--soft); padding: .05em .25em; border-radius: 3px }
.prose { max-width: 46rem; overflow-wrap: break-word } .prose h2 { font-size: 1.3rem }
.prose h3 { margin: 1.8rem 0 0; padding-top: .5rem; border-top: 1px solid var(--line) }
.prose table { display: block; overflow-x: auto }
.prose th, .prose td { text-align: left; white-space: normal; vertical-align: top }
pre { overflow-x: auto; background: var(--soft); padding: .6rem } pre code { all: unset }
@media (max-width: 40rem) {
  body { margin: 1rem auto; padding: 0 .6rem } table { font-size: .75rem }
  th, td { padding: .3rem .2rem } th:not(.text) { white-space: normal }
  td.wide { min-width: 3rem } td.name { min-width: 7rem }
}
)";

std::string_view class_of(Tone tone) {
  switch (tone) {
    case Tone::red:
      return "critical";
    case Tone::yellow:
      return "warning";
    case Tone::green:
      return "calm";
    default:
      return "quiet";
  }
}

// Sentences put a command between backticks.
std::string sentence_html(std::string_view sentence) {
  const std::vector<std::string_view> parts = split(sentence, '`');
  if (parts.size() % 2 == 0) {
    return html(sentence);
  }
  std::string text;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    text += index % 2 == 0 ? html(parts[index]) : "<code>" + html(parts[index]) + "</code>";
  }
  return text;
}

}  // namespace

std::string html(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    const bool special = std::string_view("&<>\"'").contains(byte);
    escaped += special ? fmt::format("&#{};", static_cast<int>(byte)) : std::string(1, byte);
  }
  return escaped;
}

std::string html_document(std::string_view title, std::string_view summary, std::string_view body) {
  return fmt::format(
      "<!doctype html>\n<html lang=en><meta charset=utf-8>"
      "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
      "<title>{0}</title><link rel=icon href=\"data:,\"><style>{1}</style>\n"
      "<header><h1>{0}</h1><p>{2}</header>\n{3}</html>\n",
      html(title), kStyleSheet, summary, body);
}

std::string item_html(const TimelineItem& item, std::string_view lead) {
  std::string text = fmt::format("<article class={}>", class_of(item.tone));
  if (!item.runbook.empty()) {
    text += fmt::format("<a href=\"runbook#{}\">runbook</a>", html(item.runbook));
  }
  text += fmt::format("{} <b>{}</b>{}", html(lead), html(item.title), html(item.details));
  for (const std::string& paragraph : item.paragraphs) {
    text += "<p>" + sentence_html(paragraph);
  }
  return text + (item.advice.empty() ? "" : "<p><b>Advice:</b> " + sentence_html(item.advice)) +
         "</article>\n";
}

std::string timed_item_html(const TimelineItem& item, WallTime now) {
  return item_html(item, local_time(item.time, now) + " " + item.event);
}

}  // namespace hugeward
