#include "report/page/status_page.hpp"

#include <fmt/format.h>

#include "model/version.hpp"
#include "report/bar.hpp"
#include "report/text/findings.hpp"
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
.legend i { display: inline-block; width: .8em; height: .8em; margin: 0 .3em 0 1em }
.pods { background: #3b7dd8 } .system { background: #2e9e6b } .kube { background: #35b8c9 }
.other { background: #a86bc9 } .held { background: #e0b030 } .unknown { background: #888 }
.free { background: var(--soft) }
article { border-left: 4px solid; padding: .4rem .9rem; margin: .6rem 0; background: var(--soft);
          overflow-wrap: anywhere }
article p { margin: .25rem 0 } .critical { border-color: #d6352b } .warning { border-color: #e0a010 }
)";

std::string html(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    const bool special = std::string_view("&<>\"'").find(byte) != std::string_view::npos;
    escaped += special ? fmt::format("&#{};", static_cast<int>(byte)) : std::string(1, byte);
  }
  return escaped;
}

double percent(Bytes part, Bytes whole) {
  return 100 * static_cast<double>(part) / static_cast<double>(whole);
}

std::string bar_html(const Amounts& amounts, Bytes scale) {
  std::string bar = "<div class=bar>";
  for (const BarSegment& segment : segments_of(amounts)) {
    bar +=
        fmt::format(R"(<span class={0} style="width:{1:.2f}%" title="{0} {2}"></span>)",
                    segment.name(), percent(segment.bytes, scale), binary_quantity(segment.bytes));
  }
  if (const auto mark = reserved_mark(amounts)) {
    bar += fmt::format(R"(<b style="left:{:.2f}%" title="reserved from here on"></b>)",
                       percent(*mark, scale));
  }
  return bar + "</div>";
}

std::string amounts_html(std::string_view name, std::string_view bar, const Amounts& amounts) {
  return fmt::format("<tr><th class=text>{}<td class=wide>{}<td>{}<td>{}<td>{}<td>{}<td>{}\n", name,
                     bar, binary_quantity(amounts.used[Group::pods]),
                     binary_quantity(amounts.capacity + amounts.surplus - amounts.free),
                     binary_quantity(amounts.free),
                     amounts.reserved ? binary_quantity(*amounts.reserved) : "?",
                     binary_quantity(amounts.capacity));
}

std::string pool_html(const PoolReport& pool) {
  std::string rows;
  for (const auto& [node, amounts] : pool.nodes) {
    rows += amounts_html(fmt::format("node {}", node), bar_html(amounts, bar_scale(pool)), amounts);
  }
  return fmt::format(
      "<section><h2>{} pages</h2><table>\n"
      "<tr><th><th><th>pods<th>all used<th>free<th>reserved<th>capacity\n{}{}</table>\n"
      "<p class=note>Promised {}, surplus {}, room to overcommit {}.</section>\n",
      pool.size.name(), rows, amounts_html("total", "", pool.total), binary_quantity(pool.promised),
      binary_quantity(pool.total.surplus), binary_quantity(pool.room_to_overcommit));
}

std::string pools_html(const std::vector<PoolReport>& pools) {
  std::string text;
  for (const PoolReport& pool : pools) {
    text += pool.idle() ? "" : pool_html(pool);
  }
  if (text.empty()) {
    return "<p>This machine has no hugepages.\n";
  }
  text += "<p class=legend>";
  for (const Group group : kGroups) {
    text += fmt::format("<i class={0}></i>{0} ", name_of(group));
  }
  return text + "<i class=free></i>free &emsp;<b>|</b> reserved from here on\n";
}

std::string findings_html(const std::vector<FindingReport>& findings) {
  std::string text = findings.empty() ? "" : "<h2>Findings</h2>\n";
  for (const FindingReport& finding : findings) {
    text += fmt::format("<article class={0}><b>{1}</b> &ndash; {0}<p>{2}{3}</article>\n",
                        name_of(finding.severity), html(finding.title()), html(finding.message),
                        finding.advice.empty() ? "" : "<p><b>Advice:</b> " + html(finding.advice));
  }
  return text;
}

std::string workloads_html(const StatusReport& status) {
  std::string rows;
  for (const UseReport& use : status.workloads) {
    std::vector<std::string> nodes;
    for (const auto& [node, bytes] : use.by_node) {
      nodes.push_back(fmt::format("node {}: {}", node, binary_quantity(bytes)));
    }
    rows += fmt::format(
        "<tr><td class=\"text name\">{}<td class=text>{}<td class=text>{}<td>{}<td>{}<td>{}"
        "<td class=text>{}\n",
        html(use.workload.label), html(use.workload.container), name_of(use.workload.group),
        use.size.name(), binary_quantity(use.used), use.limit ? binary_quantity(*use.limit) : "",
        fmt::join(nodes, ", "));
  }
  if (rows.empty()) {
    return "";
  }
  return fmt::format(
      "<section><h2>Top workloads</h2><table>\n<tr><th class=text>workload<th class=text>container"
      "<th class=text>group<th>size<th>used<th>limit<th class=text>by "
      "node\n{}</table>{}</section>\n",
      rows,
      status.workloads_omitted > 0
          ? fmt::format("<p class=note>and {} more", status.workloads_omitted)
          : "");
}

}  // namespace

std::string status_page(const StatusReport& status, std::string_view metrics_path) {
  // The link is relative, so that it works behind a proxy that adds a prefix.
  return fmt::format(
      "<!doctype html>\n<html lang=en><meta charset=utf-8>"
      "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
      "<title>{0}: hugeward</title><link rel=icon href=\"data:,\"><style>{1}</style>\n"
      "<header><h1>Hugepages on {0}</h1>"
      "<p>{2} &middot; {3} &middot; hugeward {4} &middot; <a href=\".{5}\">metrics</a></header>\n"
      "{6}{7}{8}</html>\n",
      html(status.host), kStyleSheet, findings_tally(status.findings), rfc3339(status.time),
      version(), html(metrics_path), pools_html(status.pools), findings_html(status.findings),
      workloads_html(status));
}

}  // namespace hugeward
