#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/snapshot.hpp"

namespace hugeward {

// A `mount` keeps the pages that its min_size= option sets aside.
enum class KeeperKind : std::uint8_t { process, file, memfd, sysv, mount, unknown };

std::string_view name_of(KeeperKind kind);

// The reason why some pages of one size are not free for others, such as a process or a file. Names
// are raw bytes.
struct Keeper {
  KeeperKind kind = KeeperKind::unknown;
  PageSize size;
  std::map<NodeId, Pages> used;
  Pages promised = 0;
  std::vector<Process> processes;  // all that have it mapped or open, its opener first
  std::string cgroup;              // of the first process, or else the one that is charged
  WorkloadRef workload;            // null if the cgroup is unknown too
  std::string path;                // a memfd's name for a memfd; ends in * for several files
  std::int64_t files = 0;
  std::optional<int> segment;
  bool deleted = false;
  bool orphaned = false;
  std::string note;     // printable: what else is known
  std::string command;  // printable: the shell command that frees an orphan, if there is one

  Pages total_used() const;
};

// The keepers add up to the pools' totals. If pages were taken or freed during every attempt to
// count them, they may not, and `settled` is false.
struct KeeperList {
  std::vector<Pool> pools;
  std::vector<Keeper> keepers;  // by size, then largest first
  bool settled = true;
};

bool any_used_or_promised(const std::vector<Pool>& pools);

}  // namespace hugeward
