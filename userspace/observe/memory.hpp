#pragma once

#include "observe/cgroup_limits.hpp"
#include "observe/host_sources.hpp"
#include "observe/orphan_tracker.hpp"
#include "observe/recent_incidents.hpp"
#include "observe/short_requests.hpp"

namespace hugeward {

// What an observer remembers even when its probes are loaded again. Their events keep it current.
struct ObserverMemory {
  ObserverMemory(const HostSources& host, const ObserveOptions& options)
      : limits(host.cgroupfs, host.sysfs),
        short_requests(options.paths),
        orphans(options.paths, options.orphan_age) {}

  CgroupLimits limits;
  ShortRequests short_requests;
  OrphanTracker orphans;
  RecentIncidents incidents;
  Counters counters;
};

}  // namespace hugeward
