#include "report/text/why.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "model/text.hpp"
#include "report/text/findings.hpp"
#include "report/time.hpp"

namespace hugeward {
namespace {

// A finding is raised by the snapshot that follows its event, which can be this much later.
constexpr auto kFindingLag = std::chrono::seconds(2);

bool concerns(const IncidentReport& incident, const Suspect& suspect) {
  const WorkloadNames& names = incident.workload;
  const std::string pod = printable(suspect.pod);
  return suspect.pid.value_or(incident.pid) == incident.pid &&
         (pod.empty() || pod == names.pod || pod == names.pod_namespace + "/" + names.pod);
}

bool stood_during(const FindingSpell& spell, const std::vector<IncidentReport>& incidents) {
  return std::any_of(incidents.begin(), incidents.end(), [&](const IncidentReport& incident) {
    return spell.raised <= incident.last + kFindingLag &&
           spell.cleared.value_or(incident.first) >= incident.first;
  });
}

std::string incident_text(const IncidentReport& incident, WallTime now, const Style& style) {
  const std::string repeats =
      incident.count > 1
          ? fmt::format(", {} times until {}", incident.count, local_time(incident.last, now))
          : "";
  const std::string title = incident.cause ? style.paint(Tone::red, incident.event) + " " +
                                                 style.paint(Tone::bold, *incident.cause)
                                           : style.paint(Tone::yellow, incident.event);
  return title + repeats + '\n' + style.paragraph(incident.message, 2);
}

std::string spell_text(const FindingSpell& spell, const Style& style) {
  return fmt::format("{} {}{}{}\n{}", style.paint(tone_of(spell.finding.severity), "raised"),
                     style.paint(Tone::bold, spell.finding.title()),
                     spell.count > 1 ? fmt::format(", {} times", spell.count) : "",
                     spell.cleared ? "" : ", still stands", finding_words(spell.finding, style));
}

std::string no_failure_text(const HistoryReport& history, const Suspect& suspect) {
  if (!history.traced) {
    return "The agent is missing probes, so it cannot tell whether the kernel refused anything.";
  }
  std::string whom = suspect.pid ? fmt::format(" to pid {}", *suspect.pid) : "";
  if (!suspect.pod.empty()) {
    whom += (suspect.pid ? " of pod " : " to pod ") + printable(suspect.pod);
  }
  if (history.missed > 0) {
    return fmt::format("No refusal{} is on record.", whom);
  }
  return fmt::format(
      "The kernel has refused no hugepage{} since the agent started at {}. A program can give up "
      "without asking: DPDK does when it reads that a node has too few free pages. hugeward status "
      "shows who has them. A call that got EPERM or EINVAL asked for no page either: see "
      "vm.hugetlb_shm_group, and the program's page size.",
      whom, local_time(history.since, history.time));
}

}  // namespace

HistoryReport history_of(const Suspect& suspect, HistoryReport history) {
  if (!suspect.pid && suspect.pod.empty()) {
    return history;
  }
  for (auto* incidents : {&history.failures, &history.spills}) {
    std::erase_if(*incidents, [&](const auto& incident) { return !concerns(incident, suspect); });
  }
  if (!history.failures.empty() || !history.spills.empty()) {
    std::erase_if(history.findings, [&](const FindingSpell& spell) {
      return !stood_during(spell, history.failures) && !stood_during(spell, history.spills);
    });
  }
  return history;
}

std::string why_text(const HistoryReport& history, const Suspect& suspect, const Style& style) {
  std::multimap<WallTime, std::string> entries;
  for (const auto* incidents : {&history.spills, &history.failures}) {
    for (const IncidentReport& incident : *incidents) {
      entries.emplace(incident.first, incident_text(incident, history.time, style));
    }
  }
  for (const FindingSpell& spell : history.findings) {
    entries.emplace(spell.raised, spell_text(spell, style));
    if (spell.cleared) {
      entries.emplace(*spell.cleared,
                      style.paint(Tone::green, "cleared") + " " + spell.finding.title() + '\n');
    }
  }
  std::vector<std::string> paragraphs;
  for (const auto& [time, text] : entries) {
    paragraphs.push_back(style.paint(Tone::dim, local_time(time, history.time)) + "  " + text);
  }
  if (history.failures.empty()) {
    paragraphs.push_back(style.paragraph(no_failure_text(history, suspect)));
  }
  if (history.missed > 0) {
    paragraphs.push_back(style.paragraph(fmt::format(
        "{} older or lost events are not shown; hugeward_failures_total has the totals.",
        history.missed)));
  }
  return fmt::to_string(fmt::join(paragraphs, "\n"));
}

}  // namespace hugeward
