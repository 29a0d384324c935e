#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "host/cgroupfs.hpp"
#include "kernel/kernel.hpp"
#include "kubelet/reservation_source.hpp"

namespace hugeward {

// The paths and workloads behind the kernel's cgroup ids, kept after a cgroup is removed for as
// long as anything refers to it.
class KnownCgroups {
 public:
  KnownCgroups(Kernel& kernel, const Cgroupfs& cgroupfs, ReservationSource& names, Now now);

  // Empty, and a workload of group `unknown`, for a cgroup that was gone before it got a name.
  const std::string& path(CgroupId id) { return entry(id).path; }
  const WorkloadRef& workload(CgroupId id);

  // Asks for an event when the cgroup is removed or loses its limits.
  void watch(const std::string& path);
  // Looks whether it still exists.
  void check(CgroupId id);
  void check_all();
  // Whether the kernel has had no room to watch some of them.
  bool has_unwatched() const { return !unwatched_.empty(); }
  // Takes the paths that nobody has asked for from the kernel, to make room there.
  void collect_paths();
  // Lets the next id that has no name cause a search of the whole tree.
  void allow_search() { searched_ = false; }

  void rename_all();
  // Tries again for containers that had no name yet. True if any has one now.
  bool rename_nameless(Instant seen_since);

  const std::set<CgroupId>& removed() const { return removed_; }
  void forget(CgroupId id);

 private:
  struct Entry {
    std::string path;
    WorkloadRef workload;
    Instant first_seen;
  };

  Entry& entry(CgroupId id);
  Entry& add(CgroupId id, std::string path);
  void search_tree();
  bool rename(CgroupId id, Entry& known);

  Kernel& kernel_;
  const Cgroupfs& cgroupfs_;
  ReservationSource& names_;
  Now now_;
  std::unordered_map<CgroupId, Entry> entries_;
  std::set<CgroupId> removed_;
  std::set<CgroupId> nameless_;
  std::set<CgroupId> unwatched_;
  bool searched_ = false;
};

}  // namespace hugeward
