#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/namespaces.hpp"

namespace hugeward {

struct Mount {
  dev_t device = 0;
  std::string root;  // the directory of the file system that is mounted; "" for its root
  std::string point;
  bool writable = true;
};

std::vector<Mount> parse_hugetlbfs_mounts(std::string_view mountinfo);

// How to reach a file.
struct Location {
  std::string path;        // in its mount namespace
  std::string point;       // its mount point, in the same namespace
  std::string way_in;      // "/proc/812/root" if that namespace is not ours
  bool removable = false;  // the path was verified, and the mount is writable
};

// The hugetlbfs mounts of every mount namespace, each read when it is first needed.
class HugetlbfsMounts {
 public:
  explicit HugetlbfsMounts(HostPaths paths) : paths_(std::move(paths)) {}

  // `inner` is the path within the file system. If an inode number is given, this looks for a path
  // that really leads to that inode, because one mount can hide another.
  std::optional<Location> locate(dev_t device, const std::string& inner,
                                 std::optional<ino_t> inode = {});

 private:
  struct Seen {
    Mount mount;
    Resident resident;
  };

  bool read_next_namespace();

  HostPaths paths_;
  std::optional<std::vector<Resident>> residents_;
  std::size_t read_ = 0;
  std::map<dev_t, std::vector<Seen>> by_device_;
};

}  // namespace hugeward
