#pragma once

#include "observe/host_sources.hpp"
#include "observe/use_table.hpp"

namespace hugeward {

// Who uses which pages according to the hugetlb controller's own files, for machines where the
// ledger cannot be had. The controller charges an ancestor of a cgroup that lacks it, so pages that
// could belong to more than one group are `unknown`.
class ChargedUse {
 public:
  // Returns false, and reads nothing, if the pools look as they did less than `longest` ago. They
  // can look the same with other pages in use, which is why it has to read again at times.
  bool update(HostSources& host, const Snapshot& snapshot, Clock::duration longest);

  const UseTable& table() const { return table_; }

 private:
  bool read(HostSources& host, const Snapshot& snapshot);

  UseTable table_;
  std::vector<Pool> pools_;
  CgroupLayout layout_;
  Instant valid_until_;
};

}  // namespace hugeward
