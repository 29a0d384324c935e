#pragma once

#include <map>
#include <set>

#include "kernel/kernel.hpp"
#include "observe/known_cgroups.hpp"
#include "observe/use_table.hpp"

namespace hugeward {

// The kernel's counts, as last read. The counters that are made of them never go back,
// not even when a cgroup is removed or changes its group.
class Ledger {
 public:
  Ledger(Kernel& kernel, KnownCgroups& cgroups, Counters& counters);

  // Returns the cgroups that have taken or freed pages since the last time.
  ActiveCgroups read_accounts();
  void read_tallies();

  void add_used_pages(UseTable& table, const CgroupLayout& layout) const;
  void list_refused_workloads(UseTable& table) const;

  // Closes the empty accounts of removed cgroups, and all idle entries of a table that is getting
  // crowded. Returns the removed cgroups that have no account left.
  std::set<CgroupId> close(const std::set<CgroupId>& removed);

 private:
  void close_idle_accounts();

  Kernel& kernel_;
  KnownCgroups& cgroups_;
  Counters& counters_;
  Accounts accounts_;
  Tallies tallies_;
  std::set<AccountId> closing_;
};

}  // namespace hugeward
