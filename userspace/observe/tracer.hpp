#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "model/trace.hpp"
#include "observe/known_cgroups.hpp"
#include "observe/observer.hpp"
#include "observe/recent_incidents.hpp"
#include "probes/ring.hpp"

namespace hugeward {

// The events of `hugeward trace`. Its programs and maps are its own, so any number of tracers and
// an agent can run side by side.
class Tracer {
 public:
  // Tracing has begun when it returns. Throws if any event that the filter wants cannot be seen.
  Tracer(const ObserveOptions& options, const TraceFilter& filter, Bytes buffer);

  // Readable while events are waiting.
  int wake_fd() const { return ring_.fd(); }

  // Whatever this thread starts within `start` passes a filter by descent, with its descendants.
  void follow(const std::function<void()>& start) const;

  // The waiting events, but only so many. Repeats of failures come about once a second.
  std::vector<TraceEvent> drain();

  // No event happens after this; those that are waiting can still be drained.
  void stop();

  // Who has the pages that a failure lacked, or nobody where that cannot be told cheaply.
  const Snapshot& surroundings(const Failure& failure);

  std::int64_t events_lost() const;
  TraceSummary summary() const;

 private:
  void learn_layout();
  void choose_tasks();
  std::vector<std::string> cgroups_of_pod(const std::string& pod);
  void add_repeats(std::vector<TraceEvent>& events);
  void tidy_up();

  ObserveOptions options_;
  TraceFilter filter_;
  Sysfs sysfs_;
  Cgroupfs cgroupfs_;
  ReservationSource names_;
  Probes probes_;
  Ring ring_;
  KnownCgroups cgroups_;
  RecentIncidents incidents_;
  Snapshot snapshot_;                            // of the failures that may still repeat
  std::map<std::uint64_t, std::int64_t> shown_;  // of each one's count
  std::set<CgroupId> to_forget_;
  std::optional<Probes> keeper_probes_;
  std::optional<KnownCgroups> keeper_cgroups_;
  bool knows_layout_ = false;
  Instant next_search_;
  Instant next_count_;
  Instant next_tidy_;
  Instant began_;
  std::optional<Instant> ended_;
};

}  // namespace hugeward
