#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "kernel/kernel.hpp"
#include "observe/known_cgroups.hpp"

namespace hugeward {

// The failures and spills of the last minutes: adds them, follows their counts, and lets them
// expire.
class RecentIncidents {
 public:
  // Returns false for a refusal that is nobody's failure.
  bool add(const RefusalEvent& event, KnownCgroups& cgroups);
  void add(const SpillEvent& event, KnownCgroups& cgroups);
  void count_repeats(const Kernel& kernel, Instant now);

  // Drops those that are too old or too many for a snapshot.
  void expire(Instant now);
  void drop_ended_before(Instant time);

  const std::vector<Failure>& failures() const { return failures_; }
  const std::vector<Spill>& spills() const { return spills_; }

 private:
  void open(Incident& incident, CgroupId cgroup, const RepeatKey& key, KnownCgroups& cgroups);

  std::vector<Failure> failures_;
  std::vector<Spill> spills_;
  std::map<std::uint64_t, RepeatKey> repeatable_;  // by the incident's id
  std::uint64_t last_id_ = 0;
};

}  // namespace hugeward
