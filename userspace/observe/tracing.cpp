#include "observe/tracing.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "host/namespaces.hpp"
#include "model/text.hpp"
#include "probes/census.hpp"

namespace hugeward {
namespace {

// The runtime writes a container's name down just after it has started it.
constexpr std::chrono::seconds kNamingTime{30};
constexpr std::chrono::minutes kBypassMemory{10};

std::set<Role> roles_for(Watch watch, const ObserveOptions& options) {
  if (options.guard) {
    return {Role::look, Role::watch, Role::guard};
  }
  return watch == Watch::once ? std::set{Role::look} : std::set{Role::look, Role::watch};
}

// One look cannot tell how long a file has gone unused.
ProbeExtras extras_for(Watch watch) {
  return watch == Watch::once ? ProbeExtras{} : ProbeExtras{.names = {"files"}};
}

}  // namespace

HostSources::HostSources(const ObserveOptions& options, EventLoop* loop,
                         std::function<void()> on_change)
    : sysfs(options.paths),
      cgroupfs(options.paths),
      reservations(options.paths, options.reservations, loop, std::move(on_change)),
      limits(cgroupfs, sysfs),
      short_requests(options.paths) {
  for (const auto& [flag, path] : {std::pair{"--path.procfs", options.paths.procfs},
                                   std::pair{"--path.rootfs", options.paths.rootfs}}) {
    if (::access(path.c_str(), F_OK) != 0) {
      throw Error("{}: cannot find {}: {}", flag, printable(path), errno_text());
    }
  }
}

Tracing::Tracing(HostSources& host, const ObserveOptions& options, Watch watch)
    : host_(host),
      probes_(roles_for(watch, options), host.sysfs, host.cgroupfs, options.disabled_probes,
              extras_for(watch)),
      ring_(probes_.map_fd("events")),
      cgroups_(probes_, host.cgroupfs, host.reservations),
      ledger_(probes_, cgroups_, host.counters),
      incidents_(probes_, cgroups_, host.sysfs.nodes()),
      counts_pages_(probes_.has("census") &&
                    (watch == Watch::once || (probes_.has("charge") && probes_.has("uncharge")))) {
  if (probes_.has("mappings") && in_host_pid_namespace()) {
    promises_.emplace(probes_, host.sysfs, cgroups_);
  }
  for (const Pool& pool : host.sysfs.read_pools()) {
    if (counts_pages_ && pool.total_used() > 0) {
      census_is_whole_ = take_census(probes_, pool.size) && census_is_whole_;
    }
  }
}

bool Tracing::fill(Snapshot& snapshot, bool resync) {
  // All that these cgroups ever did is in the ring and the maps by now.
  const std::set<CgroupId> removed = cgroups_.removed();
  cgroups_.allow_search();
  bool changed = cgroups_.rename_nameless(resync ? Instant::min() : snapshot.time - kNamingTime);
  if (std::exchange(layout_, snapshot.layout) != snapshot.layout) {
    cgroups_.rename_all();
    changed = true;
  }
  for (const std::string& record : ring_.drain()) {
    handle(record, snapshot);
  }
  recover(resync, snapshot.time);
  take_changes();
  if (took(HW_TALLIES_CHANGED)) {
    ledger_.read_tallies();
    incidents_.count_repeats(snapshot);
    changed = true;
  }
  RecentIncidents::expire(snapshot);
  if (took(HW_MAPPINGS_CHANGED) && promises_) {
    promises_->note_changed_mappers();
  }
  changed = read_pages(snapshot, changed || cgroups_.removed() != removed);
  if (resync && counts_pages_) {
    changed = audit_ledger(snapshot) || changed;
  }
  if (promises_ && (promises_->update(snapshot.pools) || changed || !snapshot.promises)) {
    snapshot.promises = promises_->promises();
    for (const Promise& promise : *snapshot.promises) {
      use_.list(promise.workload, promise.size);
    }
    changed = true;
  }
  for (const CgroupId id : ledger_.close(removed)) {
    cgroups_.forget(id);
  }
  return changed;
}

void Tracing::handle(std::string_view record, Snapshot& snapshot) {
  if (const auto failure = decode<hw_failure_event>(record, HW_EVENT_FAILURE)) {
    incidents_.add(*failure, snapshot);
  } else if (const auto spill = decode<hw_spill_event>(record, HW_EVENT_SPILL)) {
    incidents_.add(*spill, snapshot);
  } else if (const auto event = decode<hw_cgroup_event>(record, HW_EVENT_CGROUP)) {
    const auto id = static_cast<CgroupId>(event->cgroup);
    cgroups_.check(id);
    host_.limits.note_changed(cgroups_.path(id));
  } else if (const auto resize = decode<hw_resize_event>(record, HW_EVENT_RESIZE)) {
    const PageSize size = size_of_base_pages(resize->size);
    const auto most = static_cast<__u64>(size.pages_in(Bytes{1} << 60));
    host_.short_requests.note_resize(
        size, resize->node < 0 ? std::nullopt : std::optional(resize->node),
        static_cast<Pages>(std::min(resize->asked, most)), static_cast<Pages>(resize->got));
  }
}

void Tracing::take_changes() { changes_ |= std::atomic_ref(probes_.state().changes).exchange(0); }

bool Tracing::took(hw_change change) {
  return (std::exchange(changes_, changes_ & ~std::uint64_t{change}) & change) != 0;
}

// Makes up for events that were lost, and on a resync for those that have no probe here.
void Tracing::recover(bool resync, Instant now) {
  if (resync) {
    probes_.count_skipped_runs();
  }
  const std::uint64_t lost = probes_.events_lost();
  const std::uint64_t newly_lost = lost - std::exchange(events_lost_, lost);
  host_.counters.events_lost += static_cast<std::int64_t>(newly_lost);
  if (newly_lost > 0 || (resync && !probes_.gaps().empty())) {
    cgroups_.check_all();
    host_.limits.note_anything_may_have_changed();
  }
  if (newly_lost == 0 && !resync) {
    return;
  }
  cgroups_.collect_mail();
  incidents_.sweep(now);
  if (promises_) {
    promises_->note_resync();
  }
}

bool Tracing::pages_are_moving() {
  take_changes();
  return (changes_ & HW_PAGES_CHANGED) != 0;
}

// A map can be full, and a kernel can take or free pages round a hook. Returns whether `use` has
// changed.
bool Tracing::audit_ledger(Snapshot& snapshot) {
  const bool overflowed = std::atomic_ref(probes_.state().pages_unrecorded).exchange(0) > 0;
  // While pages are on the move, some are always unaccounted for.
  if (!overflowed && pages_are_moving()) {
    return false;
  }
  const bool should_agree = !overflowed && census_is_whole_ && probes_.has("migrate");
  const Pages entered = use_.total();
  const bool repaired = repair_ledger(snapshot.pools, overflowed);
  const bool quiet = !pages_are_moving();
  if (repaired) {
    changes_ |= HW_PAGES_CHANGED;
    read_pages(snapshot, true);
  }
  if (should_agree && quiet && (use_.total() > entered || use_.exceeds(snapshot.pools)) &&
      !pages_are_moving()) {
    bypassed_until_ = snapshot.time + kBypassMemory;
  }
  return repaired;
}

// Pages that stay nobody's cost only one census.
bool Tracing::repair_ledger(std::vector<Pool> pools, bool overflowed) {
  bool repaired = false;
  census_is_whole_ = true;
  use_.fill_groups(pools);
  for (const Pool& pool : pools) {
    const Pages unknown = pool.used(Group::unknown);
    const Pages before = std::exchange(unknown_at_census_[pool.size], unknown);
    if (unknown > 0 && (overflowed || unknown != before)) {
      repaired = true;
      if (!take_census(probes_, pool.size)) {
        census_is_whole_ = false;
        unknown_at_census_[pool.size] = 0;
      }
    }
  }
  return repaired;
}

// The ledger is read before the pools, so pages that are taken in between count as `unknown`.
bool Tracing::read_pages(Snapshot& snapshot, bool changed) {
  for (const bool last_try : {false, true}) {
    if (took(HW_PAGES_CHANGED)) {
      const std::set<CgroupId> active = ledger_.read_accounts();
      changed = changed || !active.empty();
      if (promises_) {
        promises_->note_active_cgroups(active);
      }
    }
    if (changed) {
      build_use();
    }
    snapshot.pools = host_.sysfs.read_pools();
    if (!use_.exceeds(snapshot.pools)) {
      break;
    }
    if (pages_are_moving() && last_try) {
      use_.hold_back_freed(snapshot.pools);
    }
  }
  return changed;
}

void Tracing::build_use() {
  use_ = {};
  if (counts_pages_) {
    ledger_.add_used_pages(use_, layout_);
  }
  ledger_.list_refused_workloads(use_);
}

void Tracing::describe_probes(Snapshot& snapshot) const {
  snapshot.probes = probes_.attached();
  snapshot.gaps.insert(snapshot.gaps.end(), probes_.gaps().begin(), probes_.gaps().end());
  if (snapshot.time < bypassed_until_) {
    snapshot.gaps.push_back({"the count of pages taken",
                             "the kernel has lately taken or freed pages that no probe saw",
                             "allocations, spills, and for half a minute the group of such pages",
                             "see that kernel.ftrace_enabled is 1, and restart hugeward; if it "
                             "comes back, this kernel needs a newer hugeward"});
  }
  if (probes_.has("mappings") && !promises_) {
    snapshot.gaps.push_back({"the list of processes", "hugeward is not in the host's PID namespace",
                             "who has been promised pages", "give its pod hostPID: true"});
  }
}

}  // namespace hugeward
