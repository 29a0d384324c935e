#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "kernel/ids.hpp"
#include "model/node_set.hpp"
#include "model/units.hpp"
#include "model/workload.hpp"

namespace hugeward {

enum class FileKind : std::uint8_t {
  mounted,
  internal,  // a memfd, or what backs a shared anonymous mapping
  segment,   // SysV
  directory,
};

// A hugetlbfs file that has used or promised pages, or a directory. A mount's top directory is its
// own parent, and is promised the pages that the mount's min_size= still holds back.
struct HugetlbfsFile {
  FileKind kind = FileKind::mounted;
  ObjectId id = 0;
  ObjectId page_cache = 0;  // what its pages point to
  ObjectId entry = 0;       // its entry in a directory
  ObjectId parent = 0;      // that directory's entry
  std::string name;         // raw bytes
  dev_t device = 0;
  std::uint64_t number = 0;  // the inode's number, or the segment's id
  std::uint32_t links = 0;
  PageSize size;
  Bytes length = 0;
  Pages used = 0;
  Pages promised = 0;
  CgroupId promiser = 0;  // the cgroup that mapped it first, even if that is gone
  bool orphaned = false;  // nobody has it open or mapped
};

// Used pages that have the same owner, cgroup and NUMA node.
struct PageRun {
  ObjectId owner = 0;  // a file's page_cache or a mapping's private_pages; 0 if only pinned
  Pages pages = 0;
  CgroupId charged = 0;
  NodeId node = 0;
  bool anonymous = false;
  bool forked = false;  // `owner` is a fork_family, and any of its mappings may have the pages
};

struct OpenDescriptor {
  ObjectId file = 0;
  Process process;
  CgroupId cgroup = 0;
  bool opener = false;  // as in Mapping
};

// What a walk over one of the kernel's lists found. A walk holds no lock, so a list that changes
// all the time can keep it from reaching the end.
template <typename Record>
struct Walk {
  std::vector<Record> records;
  bool complete = false;
};

enum class FileChoice : std::uint8_t { all, orphans };

}  // namespace hugeward
