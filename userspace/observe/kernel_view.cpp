#include "observe/kernel_view.hpp"

#include <algorithm>
#include <utility>

#include "model/error.hpp"

namespace hugeward {
namespace {

// The runtime writes a container's name down just after it has started it.
constexpr std::chrono::seconds kNamingTime{30};
constexpr std::chrono::minutes kBypassMemory{10};

}  // namespace

KernelView::KernelView(Kernel& kernel, HostSources& host, ObserverMemory& memory, const Now& now,
                       bool continuous)
    : kernel_(kernel),
      host_(host),
      memory_(memory),
      continuous_(continuous),
      counts_pages_(kernel.can(Ability::take_census) &&
                    (!continuous || (kernel.can(Ability::see_pages_taken) &&
                                     kernel.can(Ability::see_pages_freed)))),
      cgroups_(kernel, host.cgroupfs, host.reservations, now),
      ledger_(kernel, cgroups_, memory.counters) {
  if (kernel.can(Ability::list_mappings)) {
    tracker_.emplace(kernel, host.sysfs, cgroups_, now, continuous);
  }
  for (const Pool& pool : host.sysfs.read_pools()) {
    if (counts_pages_ && pool.total_used() > 0) {
      take_census(pool.size);
    }
  }
}

bool KernelView::fill(Snapshot& snapshot, bool resync) {
  // All that these cgroups ever did is in the events and the counts by now.
  const std::set<CgroupId> removed = cgroups_.removed();
  cgroups_.allow_search();
  bool changed = cgroups_.rename_nameless(resync ? Instant::min() : snapshot.time - kNamingTime);
  if (std::exchange(layout_, snapshot.layout) != snapshot.layout) {
    cgroups_.rename_all();
    changed = true;
  }
  for (const KernelEvent& event : kernel_.take_events()) {
    handle(event);
  }
  recover(resync, snapshot.time);
  take_changes();
  if (std::exchange(unread_.tallies, false)) {
    ledger_.read_tallies();
    memory_.incidents.count_repeats(kernel_, snapshot.time);
    changed = true;
  }
  if (std::exchange(unread_.mappings, false) && tracker_) {
    tracker_->note_changed_mappers();
  }
  changed = read_pages(snapshot, changed || cgroups_.removed() != removed);
  if (resync && counts_pages_) {
    changed = audit_ledger(snapshot) || changed;
  }
  changed = fill_promises(snapshot, changed) || changed;
  for (const CgroupId id : ledger_.close(removed)) {
    cgroups_.forget(id);
  }
  if (kernel_.can(Ability::list_files)) {
    memory_.orphans.fill(kernel_, cgroups_, snapshot, resync);
  }
  describe(snapshot);
  return changed;
}

Instant KernelView::next_due() const {
  return std::min(kernel_.can(Ability::list_files) ? memory_.orphans.next_due() : kNever,
                  tracker_ ? tracker_->next_due() : kNever);
}

void KernelView::handle(const KernelEvent& event) {
  if (const auto* refusal = std::get_if<RefusalEvent>(&event)) {
    memory_.incidents.add(*refusal, cgroups_);
  } else if (const auto* spill = std::get_if<SpillEvent>(&event)) {
    memory_.incidents.add(*spill, cgroups_);
  } else if (const auto* exit = std::get_if<ExitEvent>(&event)) {
    memory_.incidents.add(*exit);
  } else if (const auto* change = std::get_if<CgroupEvent>(&event)) {
    cgroups_.check(change->cgroup);
    memory_.limits.note_changed(cgroups_.path(change->cgroup));
  } else if (const auto* resize = std::get_if<ResizeEvent>(&event)) {
    memory_.short_requests.note_resize(resize->size, resize->node, resize->asked, resize->got);
  }
}

void KernelView::take_changes() {
  const KernelChanges changes = kernel_.take_changes();
  unread_ = {unread_.accounts || changes.accounts, unread_.mappings || changes.mappings,
             unread_.tallies || changes.tallies};
}

// Makes up for lost events, and makes room in the kernel's tables.
void KernelView::recover(bool resync, Instant now) {
  if (resync) {
    kernel_.count_skipped_hooks();
  }
  const std::int64_t lost = kernel_.events_lost();
  const std::int64_t newly_lost = lost - std::exchange(events_lost_, lost);
  memory_.counters.events_lost += newly_lost;
  if (newly_lost > 0 || (resync && cgroups_.has_unwatched())) {
    cgroups_.check_all();
    memory_.limits.note_anything_may_have_changed();
  }
  if (newly_lost == 0 && !resync) {
    return;
  }
  cgroups_.collect_paths();
  memory_.incidents.end_the_vanished(kernel_, now);
  kernel_.forget_repeats(now - kRepeatWindow);
  if (tracker_) {
    tracker_->note_resync();
  }
}

bool KernelView::pages_are_moving() {
  take_changes();
  return unread_.accounts;
}

// The ledger can be full, and a kernel can take or free pages without passing a hook. Returns
// whether `use` has changed.
bool KernelView::audit_ledger(Snapshot& snapshot) {
  const bool overflowed = kernel_.take_overflow();
  // While pages are being taken and freed, some are always unaccounted for.
  if (!overflowed && pages_are_moving()) {
    return false;
  }
  const bool should_agree =
      !overflowed && census_is_whole_ && kernel_.can(Ability::see_pages_migrate);
  const Pages entered = use_.total();
  const bool repaired = repair_ledger(snapshot.pools, overflowed);
  const bool quiet = !pages_are_moving();
  if (repaired) {
    unread_.accounts = true;
    read_pages(snapshot, true);
  }
  if (should_agree && quiet && (use_.total() > entered || use_.exceeds(snapshot.pools)) &&
      !pages_are_moving()) {
    bypassed_until_ = snapshot.time + kBypassMemory;
  }
  return repaired;
}

// Does not count again for pages that the last census could not attribute either.
bool KernelView::repair_ledger(std::vector<Pool> pools, bool overflowed) {
  bool repaired = false;
  census_is_whole_ = true;
  census_failure_.clear();
  use_.fill_groups(pools);
  for (const Pool& pool : pools) {
    const Pages unknown = pool.used(Group::unknown);
    const Pages before = std::exchange(unknown_at_census_[pool.size], unknown);
    if (unknown > 0 && (overflowed || unknown != before)) {
      repaired = true;
      if (!take_census(pool.size)) {
        unknown_at_census_[pool.size] = 0;
      }
    }
  }
  return repaired;
}

bool KernelView::take_census(PageSize size) {
  bool whole = false;
  try {
    whole = kernel_.take_census(size);
  } catch (const Error& error) {
    census_failure_ = error.what();
  }
  census_is_whole_ = census_is_whole_ && whole;
  return whole;
}

// The ledger is read before the pools, so pages that are taken in between count as `unknown`.
bool KernelView::read_pages(Snapshot& snapshot, bool changed) {
  for (const bool last_try : {false, true}) {
    if (std::exchange(unread_.accounts, false)) {
      const std::set<CgroupId> active = ledger_.read_accounts();
      changed = changed || !active.empty();
      if (tracker_) {
        tracker_->note_active_cgroups(active);
      }
    }
    if (changed) {
      use_ = {};
      if (counts_pages_) {
        ledger_.add_used_pages(use_, layout_);
      }
      ledger_.list_refused_workloads(use_);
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

// Returns whether they may have changed.
bool KernelView::fill_promises(Snapshot& snapshot, bool use_changed) {
  if (!tracker_) {
    return false;
  }
  const bool changed = tracker_->update(snapshot.pools) || use_changed || !promises_;
  if (changed) {
    promises_ = tracker_->promises();
  }
  if (changed && promises_) {
    for (const Promise& promise : *promises_) {
      use_.list(promise.workload, promise.size);
    }
  }
  snapshot.promises = promises_;
  if (auto gap = tracker_->gap()) {
    snapshot.gaps.push_back(std::move(*gap));
  }
  return changed;
}

void KernelView::describe(Snapshot& snapshot) const {
  if (continuous_) {
    snapshot.counters = memory_.counters;
  }
  snapshot.coverage.allocations = kernel_.can(Ability::see_pages_taken);
  snapshot.coverage.refused_faults = kernel_.can(Ability::see_refused_faults);
  snapshot.coverage.refused_promises = kernel_.can(Ability::see_refused_promises);
  snapshot.coverage.endings = kernel_.can(Ability::see_exits);
  if (!census_failure_.empty()) {
    snapshot.gaps.push_back({"the census of used pages", census_failure_,
                             "the group of pages that were taken before hugeward started",
                             "hugeward tries again every 30 s; see whether it is short of memory"});
  }
  if (snapshot.time < bypassed_until_) {
    snapshot.gaps.push_back({"the count of pages taken",
                             "the kernel has lately taken or freed pages that no probe saw",
                             "allocations, spills, and for half a minute the group of such pages",
                             "see that kernel.ftrace_enabled is 1, and restart hugeward; if it "
                             "comes back, this kernel needs a newer hugeward"});
  }
}

}  // namespace hugeward
