#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <vector>

#include "log/journal.hpp"
#include "model/finding_key.hpp"
#include "model/snapshot.hpp"
#include "report/reports.hpp"

namespace hugeward {

// The recent failures, spills and findings that `why` shows. Its size is bounded, and one workload
// cannot push out the incidents of the others.
class History {
 public:
  static constexpr std::size_t kMostIncidents = 200;  // failures, and as many spills
  static constexpr std::size_t kMostOfOneWorkload = 50;
  static constexpr std::size_t kMostClearedFindings = 100;
  // A finding that comes back within this time continues its earlier entry.
  static constexpr Clock::duration kFlap = std::chrono::minutes(1);

  NewFailures record(const Snapshot& snapshot, const std::vector<Finding>& findings);
  HistoryReport report() const;

 private:
  // Times are kept on the steady clock, so that the wall clock's jumps reorder nothing.
  struct Entry {
    std::uint64_t id = 0;
    Instant first;
    Instant last;
    IncidentReport report;
  };
  struct Incidents {
    std::list<Entry> entries;
    std::map<std::uint64_t, std::int64_t> counts;  // by id, of all in the last snapshot
  };
  // The time for which one finding stood.
  struct Spell {
    FindingKey key;
    FindingReport report;
    Instant raised;
    std::optional<Instant> cleared;
    std::int64_t count = 1;
  };

  template <typename Kind>
  NewFailures record(const std::vector<Kind>& current, const Snapshot& snapshot, Incidents& kept);
  void keep(Entry entry, std::list<Entry>& entries);
  void record_findings(const std::vector<Finding>& findings, Instant now);
  Spell spell_for(const Finding& finding, Instant now);

  Instant since_ = Clock::now();
  bool traced_ = false;
  std::int64_t lost_ = 0;
  std::int64_t dropped_ = 0;
  Incidents failures_;
  Incidents spills_;
  std::map<FindingKey, Spell> standing_;
  std::list<Spell> cleared_;
};

}  // namespace hugeward
