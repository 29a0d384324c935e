#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "kernel/kernel.hpp"
#include "observe/use_table.hpp"

namespace hugeward {

// Compares the ledger with the kernel's own totals, and repairs it in either direction. A table can
// be full, and a kernel can take or free pages without passing a hook.
class LedgerAudit {
 public:
  LedgerAudit(Kernel& kernel, Now now) : kernel_(kernel), now_(std::move(now)) {}

  // Enters the pages that were taken before the probes were attached.
  void take_first_census(const std::vector<Pool>& pools);

  // `moving` says whether pages were taken or freed while `use` and `pools` were read. Returns true
  // if it has worked on the ledger, which must then be read again and given to `conclude`.
  bool check(const UseTable& use, const std::vector<Pool>& pools, bool moving);
  void conclude(const UseTable& use, const std::vector<Pool>& pools, bool moving);

  // A difference that a repair could not remove is tried once more after this.
  void try_again() { beyond_repair_.clear(); }
  void note_events_lost() { is_explained_ = true; }

  void add_gaps(std::vector<Gap>& gaps);
  Instant next_due() const;

 private:
  // How many pages the kernel counts beyond the ledger's.
  using Differences = std::map<std::pair<PageSize, NodeId>, Pages>;

  void repair(const Differences& differences);

  Kernel& kernel_;
  Now now_;
  Differences repaired_;
  std::vector<Pool> pools_at_repair_;
  Differences beyond_repair_;
  Instant differs_since_ = kNever;
  Instant next_repair_;
  bool is_explained_ = false;  // by a full table, a lost event or a census that did not finish
  std::string failure_;
  Instant bypassed_until_;
  std::map<std::string, Instant> full_until_;
};

}  // namespace hugeward
