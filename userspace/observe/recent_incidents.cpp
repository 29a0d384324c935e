#include "observe/recent_incidents.hpp"

#include <algorithm>

namespace hugeward {
namespace {

constexpr std::chrono::minutes kIncidentLife{5};
constexpr std::size_t kMostIncidents = 512;

template <typename Kind>
void erase_ended_before(std::vector<Kind>& incidents, Instant time) {
  std::erase_if(incidents, [&](const Incident& incident) { return incident.last < time; });
}

// Those that ended first make way, so a flood does not push out a storm that still goes on.
template <typename Kind>
void erase_surplus(std::vector<Kind>& incidents) {
  if (incidents.size() > kMostIncidents) {
    std::vector<Instant> ends;
    std::ranges::transform(incidents, std::back_inserter(ends), &Incident::last);
    std::ranges::nth_element(ends, ends.end() - kMostIncidents);
    erase_ended_before(incidents, *(ends.end() - kMostIncidents));
  }
}

}  // namespace

void RecentIncidents::open(Incident& incident, CgroupId cgroup, const RepeatKey& key,
                           KnownCgroups& cgroups) {
  incident.id = ++last_id_;
  incident.cgroup = cgroups.path(cgroup);
  incident.workload = cgroups.workload(cgroup);
  repeatable_.emplace(incident.id, key);
}

bool RecentIncidents::add(const RefusalEvent& event, KnownCgroups& cgroups) {
  // The hold may lose a race for a page.
  if (cgroups.workload(event.cgroup)->group == Group::held) {
    return false;
  }
  Failure failure = event.failure;
  open(failure, event.cgroup, event.repeats, cgroups);
  if (event.bound_cgroup != 0) {
    failure.bound.cgroup = cgroups.path(event.bound_cgroup);
  }
  failures_.push_back(std::move(failure));
  return true;
}

void RecentIncidents::add(const SpillEvent& event, KnownCgroups& cgroups) {
  Spill spill = event.spill;
  open(spill, event.cgroup, event.repeats, cgroups);
  spills_.push_back(std::move(spill));
}

void RecentIncidents::count_repeats(const Kernel& kernel, Instant now) {
  std::map<std::uint64_t, RepeatKey> still;
  const auto count = [&](Incident& incident) {
    auto entry = repeatable_.extract(incident.id);
    const auto repeats = entry ? kernel.repeats(entry.mapped()) : std::nullopt;
    if (!repeats || repeats->first != incident.first) {
      return;
    }
    incident.last = repeats->last;
    incident.count = repeats->count;
    if (incident.last + kRepeatWindow > now) {
      still.insert(std::move(entry));
    }
  };
  std::ranges::for_each(failures_, count);
  std::ranges::for_each(spills_, count);
  repeatable_ = std::move(still);
}

void RecentIncidents::expire(Instant now) {
  drop_ended_before(now - kIncidentLife);
  erase_surplus(failures_);
  erase_surplus(spills_);
}

void RecentIncidents::drop_ended_before(Instant time) {
  erase_ended_before(failures_, time);
  erase_ended_before(spills_, time);
}

}  // namespace hugeward
