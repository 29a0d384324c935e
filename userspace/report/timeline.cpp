#include "report/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.hpp"
#include "model/verdict.hpp"
#include "report/text/findings.hpp"
#include "report/time.hpp"

namespace hugeward {
namespace {

constexpr const char* kGivesUpUnasked =
    "A daemon that started during this time may have given up without asking for pages, which "
    "leaves no refusal here. OVS does so when it reads that a NUMA node has too few free pages.";

std::string sequel_of(const IncidentReport& failure, WallTime now) {
  const bool fell_back = failure.verdict == name_of(Verdict::fell_back);
  if (failure.ending && failure.ended) {
    return fmt::format("The process {}{} at {}.",
                       fell_back ? "went on without hugepages, and " : "", *failure.ending,
                       local_time(*failure.ended, now));
  }
  if (fell_back) {
    return "The process went on without hugepages.";
  }
  return failure.verdict == name_of(Verdict::harmless) ? "The process went on." : "";
}

// A finding that comes to threaten another workload goes on in a new spell.
bool goes_on(const FindingSpell& spell, const HistoryReport& history) {
  return std::ranges::any_of(history.findings, [&](const FindingSpell& next) {
    return &next != &spell && next.raised == spell.cleared &&
           next.finding.subject == spell.finding.subject &&
           next.finding.title() == spell.finding.title();
  });
}

void add_spell(const FindingSpell& spell, const HistoryReport& history,
               std::vector<TimelineItem>& items) {
  const FindingReport& finding = spell.finding;
  TimelineItem item{.time = spell.raised,
                    .tone = tone_of(finding.severity),
                    .event = "raised",
                    .title = finding.title(),
                    .details = spell.count > 1 ? fmt::format(", {} times", spell.count) : "",
                    .paragraphs = {finding.message},
                    .advice = finding.advice,
                    .runbook = finding.name};
  if (finding.name == finding_kind("reservation_shortfall").name) {
    item.paragraphs.emplace_back(kGivesUpUnasked);
  }
  if (spell.interrupted || !spell.cleared) {
    item.details += spell.interrupted ? ", stood until the agent ended" : ", still stands";
  }
  items.push_back(std::move(item));
  if (spell.cleared && !spell.interrupted && !goes_on(spell, history)) {
    items.push_back({*spell.cleared, Tone::green, "cleared", finding.title()});
  }
}

// Between two runs, nothing was watched.
void add_runs(const HistoryReport& history, WallTime since, std::vector<TimelineItem>& items) {
  for (const RunReport& run : history.runs) {
    if (run.started >= since && &run != &history.runs.front()) {
      items.push_back({run.started, Tone::dim, "the agent started"});
    }
    if (run.last_seen >= since && (!history.from_agent || &run != &history.runs.back())) {
      items.push_back({run.last_seen, Tone::dim,
                       run.stopped ? "the agent stopped" : "the agent wrote its last entry"});
    }
  }
}

std::string whom(const Suspect& suspect) {
  std::string text = suspect.pid ? fmt::format(" to pid {}", *suspect.pid) : "";
  if (suspect.has_name()) {
    text += suspect.pid ? " of " : " to ";
    text += printable_line(suspect.workload.empty() ? "pod " + suspect.pod : suspect.workload);
  }
  return text;
}

std::string unknown_name_remark(const HistoryReport& history, const Suspect& suspect) {
  return fmt::format(
      "hugeward knows no {} named \"{}\"{}. It knows only those that are in its history{}.",
      suspect.workload.empty() ? "pod" : "workload",
      printable_line(suspect.workload.empty() ? suspect.pod : suspect.workload),
      history.nearest_name ? fmt::format(" (the nearest is {})", *history.nearest_name) : "",
      history.from_agent ? " or have hugepages now" : "");
}

std::string no_failure_remark(const HistoryReport& history, const Suspect& suspect) {
  if (history.from_agent && !history.traced) {
    return "The agent is missing probes, so it cannot tell whether the kernel refused anything.";
  }
  const std::int64_t missed = history.runs.empty() ? history.missed : history.runs.back().missed;
  if (!history.from_agent || missed > 0) {
    return fmt::format("No refusal{} is on record.", whom(suspect));
  }
  const bool from_start = suspect.since.value_or(history.since) <= history.since;
  return fmt::format(
      "The kernel has refused no hugepage{} since {}{}. A program can give up without asking: DPDK "
      "does when it reads that a NUMA node has too few free pages. hugeward status shows who has "
      "them. A call for a page size that the machine does not have gets EINVAL, and asks for no "
      "page either.",
      whom(suspect), from_start ? "the agent started at " : "",
      local_time(from_start ? history.since : *suspect.since, history.time));
}

}  // namespace

TimelineItem item_of(const IncidentReport& incident, WallTime now) {
  const bool harmful = incident.cause && incident.verdict != name_of(Verdict::harmless);
  TimelineItem item{.time = incident.first,
                    .tone = harmful ? Tone::red : Tone::yellow,
                    .event = incident.event,
                    .title = incident.cause.value_or(""),
                    .paragraphs = {incident.message},
                    .runbook = incident.cause ? "cause-" + *incident.cause : "numa_spill"};
  if (incident.count > 1) {
    item.details =
        fmt::format(", {} times until {}", incident.count, local_time(incident.last, now));
  }
  if (std::string sequel = sequel_of(incident, now); !sequel.empty()) {
    item.paragraphs.push_back(std::move(sequel));
  }
  return item;
}

std::vector<TimelineItem> timeline_of(const HistoryReport& history, const Suspect& suspect) {
  std::vector<TimelineItem> items;
  for (const auto* incidents : {&history.spills, &history.failures}) {
    for (const IncidentReport& incident : *incidents) {
      items.push_back(item_of(incident, history.time));
    }
  }
  for (const FindingSpell& spell : history.findings) {
    add_spell(spell, history, items);
  }
  if (!items.empty()) {
    const WallTime first = std::ranges::min_element(items, {}, &TimelineItem::time)->time;
    add_runs(history, suspect.since.value_or(first), items);
  }
  // A start goes before what the first snapshot showed, and a stop after what the last one did.
  std::ranges::stable_sort(items, {}, [](const TimelineItem& item) {
    return std::pair(item.time, item.event != "the agent started");
  });
  return items;
}

std::vector<std::string> remarks_on(const HistoryReport& history, const Suspect& suspect) {
  std::vector<std::string> remarks;
  if (history.name_is_known == false) {
    remarks.push_back(unknown_name_remark(history, suspect));
  } else if (history.failures.empty()) {
    remarks.push_back(no_failure_remark(history, suspect));
  }
  if (history.missed > 0) {
    remarks.push_back(fmt::format(
        "{} older or lost events are not shown; hugeward_failures_total has the totals.",
        history.missed));
  }
  if (history.damage) {
    remarks.push_back(*history.damage);
  }
  if (!history.from_agent) {
    remarks.emplace_back(
        "No agent answers, so this is the history that the last one stored. Whatever has happened "
        "since then is not in it.");
  }
  return remarks;
}

}  // namespace hugeward
