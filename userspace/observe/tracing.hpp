#pragma once

#include <optional>
#include <set>

#include "observe/cgroup_limits.hpp"
#include "observe/known_cgroups.hpp"
#include "observe/ledger.hpp"
#include "observe/observer.hpp"
#include "observe/promise_tracker.hpp"
#include "observe/recent_incidents.hpp"
#include "observe/short_requests.hpp"
#include "probes/ring.hpp"

namespace hugeward {

// The sources that work without BPF. The probes' events tell them what to read again.
struct HostSources {
  HostSources(const ObserveOptions& options, EventLoop* loop, std::function<void()> on_change);

  Sysfs sysfs;
  Cgroupfs cgroupfs;
  ReservationSource reservations;
  CgroupLimits limits;
  ShortRequests short_requests;
  Counters counters;
};

// Everything in a snapshot that comes from BPF.
class Tracing {
 public:
  // Throws if BPF cannot be used at all.
  Tracing(HostSources& host, const ObserveOptions& options, Watch watch);

  int wake_fd() const { return ring_.fd(); }
  const Probes& probes() const { return probes_; }
  KnownCgroups& cgroups() { return cgroups_; }

  // Whether the ledger knows of every page.
  bool counts_pages() const { return counts_pages_; }
  const UseTable& use() const { return use_; }

  // Needs the snapshot's layout. Reads its pools again, in step with the ledger, and fills in its
  // promises, incidents and counters. Returns whether `use` has changed.
  bool fill(Snapshot& snapshot, bool resync);

  void describe_probes(Snapshot& snapshot) const;

 private:
  void handle(std::string_view record, Snapshot& snapshot);
  void take_changes();
  bool took(hw_change change);
  void recover(bool resync, Instant now);
  bool read_pages(Snapshot& snapshot, bool changed);
  bool pages_are_moving();
  bool audit_ledger(Snapshot& snapshot);
  bool repair_ledger(std::vector<Pool> pools, bool overflowed);
  void build_use();

  HostSources& host_;
  Probes probes_;
  Ring ring_;
  KnownCgroups cgroups_;
  Ledger ledger_;
  RecentIncidents incidents_;
  std::optional<PromiseTracker> promises_;
  bool counts_pages_;
  UseTable use_;
  CgroupLayout layout_;
  std::uint64_t changes_ = ~std::uint64_t{0};
  std::uint64_t events_lost_ = 0;
  std::map<PageSize, Pages> unknown_at_census_;
  bool census_is_whole_ = true;
  Instant bypassed_until_;
};

}  // namespace hugeward
