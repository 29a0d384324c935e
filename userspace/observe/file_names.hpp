#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "host/mounts.hpp"
#include "kernel/files.hpp"

namespace hugeward {

// Names the files of one walk, which must outlive it.
class FileNames {
 public:
  FileNames(const std::vector<HugetlbfsFile>& files, const HostPaths& paths);

  // The path within its file system; "" for the top.
  std::string inner_path(const HugetlbfsFile& file) const;

  // With `to_remove`, prefers a mount on which it can be.
  std::optional<Location> locate(const HugetlbfsFile& file, bool to_remove = false);

  // The path in its own mount namespace, or "hugetlbfs:/name" where no process has it mounted.
  std::string path(const HugetlbfsFile& file, const std::optional<Location>& location) const;

 private:
  std::unordered_map<ObjectId, const HugetlbfsFile*> directories_;  // by their entries
  HugetlbfsMounts mounts_;
};

// The pattern that a one-page file shares with its siblings, as DPDK makes them by the
// thousand: "rtemap_*". Nothing for any other file.
std::optional<std::string> family_of(const HugetlbfsFile& file, std::string_view path);

}  // namespace hugeward
