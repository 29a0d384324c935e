#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "host/segments.hpp"
#include "kernel/files.hpp"
#include "kernel/mappings.hpp"
#include "model/keeper.hpp"
#include "observe/file_names.hpp"
#include "observe/known_cgroups.hpp"

namespace hugeward {

// What the probes saw, each list at a slightly different moment.
struct Sightings {
  std::map<PageSize, std::vector<PageRun>> pages;
  std::vector<HugetlbfsFile> files;
  std::vector<Mapping> mappings;
  std::set<int> busy;  // processes whose mappings are missing
  std::vector<OpenDescriptor> descriptors;
};

// Gives each page and each promise that was seen to exactly one keeper.
class KeeperTable {
 public:
  KeeperTable(const Sightings& seen, KnownCgroups& cgroups, const HostPaths& paths);

  std::vector<Keeper> take_keepers();

 private:
  struct User {
    Process process;
    CgroupId cgroup = 0;
    bool opener = false;
  };
  using Users = std::map<int, User>;  // by pid

  // Pages that have equal keys have one keeper. `subject` keeps apart what must not be folded.
  struct Key {
    KeeperKind kind = KeeperKind::unknown;
    PageSize size;
    std::vector<int> pids;
    std::uint64_t subject = 0;
    std::string family;
    bool orphaned = false;
    bool deleted = false;

    auto operator<=>(const Key&) const = default;
  };

  struct Entry {
    Keeper keeper;
    CgroupId cgroup = 0;
    std::vector<std::string> removable;  // the paths of orphaned files
  };

  void note_users(const Sightings& seen);
  Entry& entry(Key key, const Users& users);
  void add_file(const HugetlbfsFile& file);
  void add_mounted_file(const HugetlbfsFile& file, Key key);
  Entry& enter_file(const HugetlbfsFile& file, Key key, const std::string& path);
  void describe_segment(const HugetlbfsFile& file, Keeper& keeper);
  void add_pages(PageSize size, const PageRun& run);
  Entry& keeper_of(PageSize size, const PageRun& run);
  void add_private_promises(const std::vector<Mapping>& mappings);

  KnownCgroups& cgroups_;
  HostPaths paths_;
  FileNames names_;
  std::set<int> busy_;
  std::optional<UnattachedSegments> segments_;
  std::unordered_map<ObjectId, Users> by_file_;
  std::unordered_map<ObjectId, Users> by_private_pages_;
  std::unordered_map<ObjectId, Users> by_fork_family_;
  std::unordered_map<ObjectId, Entry*> by_page_cache_;
  std::map<std::pair<ObjectId, bool>, Entry*> by_anonymous_owner_;
  std::map<Key, Entry> entries_;
};

}  // namespace hugeward
