#pragma once

#include <optional>

#include "kernel/kernel.hpp"
#include "observe/known_cgroups.hpp"
#include "observe/ledger.hpp"
#include "observe/ledger_audit.hpp"
#include "observe/memory.hpp"
#include "observe/promise_tracker.hpp"

namespace hugeward {

// Everything in a snapshot that comes from one Kernel.
class KernelView {
 public:
  KernelView(Kernel& kernel, HostSources& host, ObserverMemory& memory, const Now& now,
             bool continuous);

  // Whether the ledger knows of every page.
  bool counts_pages() const { return counts_pages_; }
  const UseTable& use() const { return use_; }

  // Needs the snapshot's layout. Reads its pools again, in step with the ledger, and fills in its
  // promises, orphans, counters and coverage. Returns whether `use` may have changed.
  bool fill(Snapshot& snapshot, bool resync);

  // When it wants a snapshot, apart from the resyncs.
  Instant next_due() const;

  Pages uncounted_promises(PageSize size) const { return tracker_ ? tracker_->uncounted(size) : 0; }

  void watch_cgroup(const std::string& path) { cgroups_.watch(path); }
  void note_events_missed() { cgroups_.check_all(); }

 private:
  void handle(const KernelEvent& event);
  void take_changes();
  void recover(bool resync, Instant now);
  bool read_pages(Snapshot& snapshot, bool changed);
  bool pages_are_moving();
  bool audit_ledger(Snapshot& snapshot, bool resync);
  bool fill_promises(Snapshot& snapshot, bool use_changed);
  void describe(Snapshot& snapshot);

  Kernel& kernel_;
  HostSources& host_;
  ObserverMemory& memory_;
  bool continuous_;
  bool counts_pages_;
  KnownCgroups cgroups_;
  Ledger ledger_;
  LedgerAudit audit_;
  std::optional<PromiseTracker> tracker_;
  std::optional<std::vector<Promise>> promises_;
  UseTable use_;
  std::vector<Pool> pools_as_read_;  // before they are squared with the ledger
  CgroupLayout layout_;
  KernelChanges unread_{true, true, true};
  std::int64_t events_lost_ = 0;
};

}  // namespace hugeward
