#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "kernel/ids.hpp"
#include "model/placement.hpp"
#include "model/units.hpp"
#include "model/workload.hpp"

namespace hugeward {

// The NUMA nodes that a task's cpuset and bind policy allow, with one bit for each.
struct NodeMasks {
  std::uint64_t cpuset = ~std::uint64_t{0};
  std::uint64_t policy = ~std::uint64_t{0};

  // `nodes` are those that the machine has.
  Placement placement(const NodeSet& nodes) const {
    const NodeSet in_cpuset = NodeSet::from_mask(cpuset) & nodes;
    const NodeSet allowed = NodeSet::from_mask(policy) & in_cpuset;
    return {.allowed = allowed, .by_cpuset = in_cpuset != nodes, .by_policy = allowed != in_cpuset};
  }
};

// One hugetlb mapping of one process.
struct Mapping {
  ObjectId id = 0;
  ObjectId file = 0;
  std::uint64_t file_number = 0;  // tells the file from an earlier one that had the same id
  ObjectId private_pages = 0;     // what its private pages point to, once it has any
  ObjectId fork_family = 0;       // the same for all copies that fork has made of it
  Process process;
  CgroupId cgroup = 0;
  PageSize size;
  NodeMasks nodes;
  Pages first = 0;  // where it begins within the file
  Pages pages = 0;
  Pages promised = 0;   // for a shared mapping, the whole file's
  Pages covered = 0;    // for a shared mapping, how many of its pages are used or promised
  Pages file_used = 0;  // the whole file's
  bool shared = false;
  bool confined = false;    // `nodes` leave out some NUMA node
  bool opener = false;      // the process opened the file itself, and did not inherit or receive it
  bool foreign = false;     // the promise is charged to another cgroup than the process's
  bool for_copies = false;  // a private, read-only view of existing pages, which will take none
  std::optional<Process> confined_mapper;  // as in Promise; the kernel leaves it empty
};

struct MappingLists {
  std::map<int, std::vector<Mapping>> by_pid;  // empty for a process that has none, or is gone
  // Processes whose mmap lock could not be had. If `by_pid` has one too, its list is an older one.
  std::set<int> busy;
};

}  // namespace hugeward
