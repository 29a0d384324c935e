#include "agent/history.hpp"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "diagnose/explain.hpp"
#include "report/time.hpp"

namespace hugeward {

NewFailures History::record(const Snapshot& snapshot, const std::vector<Finding>& findings) {
  traced_ = snapshot.coverage.all_refusals();
  lost_ = snapshot.counters ? snapshot.counters->events_lost : 0;
  record_findings(findings, snapshot.time);
  record(snapshot.spills, snapshot, spills_);
  return record(snapshot.failures, snapshot, failures_);
}

template <typename Kind>
NewFailures History::record(const std::vector<Kind>& current, const Snapshot& snapshot,
                            Incidents& kept) {
  NewFailures news;
  std::map<std::uint64_t, std::int64_t> counts;
  for (const Kind& incident : current) {
    auto known = kept.counts.extract(incident.id);
    if (known.empty()) {
      // Explain it now, because a later snapshot may no longer show who had the pages.
      news.first_seen.push_back(report_of(incident, explain(incident, snapshot)));
      keep({incident.id, incident.first, incident.last, news.first_seen.back()}, kept.entries);
      counts[incident.id] = incident.count;
      continue;
    }
    if (const std::int64_t repeats = incident.count - known.mapped(); repeats != 0) {
      news.repeats += repeats;
      const auto entry = std::find_if(kept.entries.begin(), kept.entries.end(),
                                      [&](const Entry& each) { return each.id == incident.id; });
      if (entry != kept.entries.end()) {
        entry->last = incident.last;
        entry->report.count = incident.count;
        // A spill's sentence names its count.
        if constexpr (std::is_same_v<Kind, Spill>) {
          entry->report.message = explain(incident, snapshot);
        }
      }
    }
    known.mapped() = incident.count;
    counts.insert(counts.end(), std::move(known));
  }
  kept.counts = std::move(counts);
  return news;
}

void History::keep(Entry entry, std::list<Entry>& entries) {
  entries.push_back(std::move(entry));
  const auto same_workload = [&](const Entry& other) {
    return other.report.workload.label == entries.back().report.workload.label;
  };
  const bool hogging = std::cmp_greater(
      std::count_if(entries.begin(), entries.end(), same_workload), kMostOfOneWorkload);
  if (hogging || entries.size() > kMostIncidents) {
    entries.erase(hogging ? std::find_if(entries.begin(), entries.end(), same_workload)
                          : entries.begin());
    ++dropped_;
  }
}

void History::record_findings(const std::vector<Finding>& findings, Instant now) {
  std::map<FindingKey, Spell> standing;
  for (const Finding& finding : findings) {
    if (auto known = standing_.extract(key_of(finding))) {
      standing.insert(std::move(known));
    } else {
      standing.emplace(key_of(finding), spell_for(finding, now));
    }
  }
  for (auto& [key, spell] : standing_) {
    spell.cleared = now;
    cleared_.push_back(std::move(spell));
  }
  standing_ = std::move(standing);
  while (cleared_.size() > kMostClearedFindings) {
    cleared_.pop_front();
  }
}

History::Spell History::spell_for(const Finding& finding, Instant now) {
  Spell spell{key_of(finding), report_of(finding), now};
  const auto recent = std::find_if(cleared_.begin(), cleared_.end(), [&](const Spell& other) {
    return other.key == spell.key && now - other.cleared.value_or(now) < kFlap;
  });
  if (recent != cleared_.end()) {
    spell.raised = recent->raised;
    spell.count += recent->count;
    cleared_.erase(recent);
  }
  return spell;
}

HistoryReport History::report() const {
  const Instant now = Clock::now();
  const WallTime wall_now = wall_time(now);
  const auto shown = [&](Instant instant) { return wall_now - (now - instant); };
  const auto listed = [&](const Incidents& incidents) {
    std::vector<IncidentReport> reports;
    for (const Entry& entry : incidents.entries) {
      reports.push_back(entry.report);
      reports.back().first = shown(entry.first);
      reports.back().last = shown(entry.last);
    }
    std::ranges::stable_sort(reports, {}, &IncidentReport::first);
    return reports;
  };
  HistoryReport report{shown(since_),    wall_now,          traced_,
                       lost_ + dropped_, listed(failures_), listed(spills_)};
  const auto add = [&](const Spell& spell) {
    const auto cleared = spell.cleared ? std::optional(shown(*spell.cleared)) : std::nullopt;
    report.findings.push_back({spell.report, shown(spell.raised), cleared, spell.count});
  };
  std::ranges::for_each(cleared_, add);
  for (const auto& [key, spell] : standing_) {
    add(spell);
  }
  std::ranges::stable_sort(report.findings, {}, &FindingSpell::raised);
  return report;
}

}  // namespace hugeward
