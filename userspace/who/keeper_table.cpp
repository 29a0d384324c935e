#include "who/keeper_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <unordered_set>

#include "model/shell.hpp"

namespace hugeward {

KeeperTable::KeeperTable(const Sightings& seen, KnownCgroups& cgroups, const HostPaths& paths)
    : cgroups_(cgroups), paths_(paths), names_(seen.files, paths), busy_(seen.busy) {
  note_users(seen);
  for (const HugetlbfsFile& file : seen.files) {
    if (file.used + file.promised > 0) {
      add_file(file);
    }
  }
  for (const auto& [size, runs] : seen.pages) {
    for (const PageRun& run : runs) {
      add_pages(size, run);
    }
  }
  add_private_promises(seen.mappings);
}

void KeeperTable::note_users(const Sightings& seen) {
  const auto note = [](Users& users, const auto& record) {
    User& user = users[record.process.pid];
    user = {record.process, record.cgroup, user.opener || record.opener};
  };
  for (const Mapping& mapping : seen.mappings) {
    note(by_file_[mapping.file], mapping);
    if (mapping.private_pages != 0) {
      note(by_private_pages_[mapping.private_pages], mapping);
      note(by_fork_family_[mapping.fork_family], mapping);
    }
  }
  for (const OpenDescriptor& descriptor : seen.descriptors) {
    note(by_file_[descriptor.file], descriptor);
  }
}

KeeperTable::Entry& KeeperTable::entry(Key key, const Users& users) {
  for (const auto& [pid, user] : users) {
    key.pids.push_back(pid);
  }
  const auto [found, is_new] = entries_.try_emplace(key);
  Entry& added = found->second;
  if (is_new) {
    added.keeper = {
        .kind = key.kind, .size = key.size, .deleted = key.deleted, .orphaned = key.orphaned};
    for (const bool openers : {true, false}) {
      for (const auto& [pid, user] : users) {
        if (user.opener == openers) {
          added.cgroup = added.cgroup != 0 ? added.cgroup : user.cgroup;
          added.keeper.processes.push_back(user.process);
        }
      }
    }
  }
  return added;
}

void KeeperTable::add_file(const HugetlbfsFile& file) {
  Key key{.size = file.size,
          .subject = file.id,
          .orphaned = file.orphaned && by_file_[file.id].empty()};
  const std::string& name = file.name;
  if (file.kind == FileKind::mounted) {
    add_mounted_file(file, key);
  } else if (file.kind == FileKind::directory) {
    key.kind = KeeperKind::mount;
    enter_file(file, key, names_.path(file, names_.locate(file))).keeper.files = 0;
  } else if (file.kind == FileKind::segment) {
    key.kind = KeeperKind::sysv;
    describe_segment(file, enter_file(file, key, "").keeper);
  } else if (name.starts_with("memfd:")) {
    key.kind = KeeperKind::memfd;
    enter_file(file, key, name);
  } else {
    key.kind = KeeperKind::process;
    key.subject = 0;
    enter_file(file, key, "").keeper.files = 0;
  }
}

void KeeperTable::add_mounted_file(const HugetlbfsFile& file, Key key) {
  key.kind = KeeperKind::file;
  key.deleted = file.links == 0;
  const auto location = names_.locate(file, key.orphaned);
  Entry& added = enter_file(file, key, names_.path(file, location));
  if (!key.orphaned) {
    return;
  }
  if (!location || !location->removable) {
    added.keeper.note = location ? "its mount is read-only, or covered by another"
                                 : "no process has it mounted; its pages go when its mount does";
  } else if (file.links > 1) {
    added.keeper.command =
        fmt::format("find {} -xdev -inum {} -delete",
                    shell_word(location->way_in + location->point + "/"), file.number);
  } else {
    added.removable.push_back(location->way_in + location->path);
  }
}

KeeperTable::Entry& KeeperTable::enter_file(const HugetlbfsFile& file, Key key,
                                            const std::string& path) {
  const auto family = file.links > 1 ? std::nullopt : family_of(file, path);
  if (family) {
    key.family = *family;
    key.subject = file.device;
  }
  Entry& added = entry(std::move(key), by_file_[file.id]);
  Keeper& keeper = added.keeper;
  keeper.path = family && keeper.files > 0 ? *family : path;
  ++keeper.files;
  keeper.promised += file.promised;
  added.cgroup = added.cgroup != 0 ? added.cgroup : file.promiser;
  if (file.kind != FileKind::directory) {
    by_page_cache_[file.page_cache] = &added;
    if (keeper.processes.empty() && !keeper.orphaned) {
      keeper.note =
          "open, but in no process: in flight on a socket, or kept by a driver or a mount";
    }
  }
  return added;
}

void KeeperTable::describe_segment(const HugetlbfsFile& file, Keeper& keeper) {
  keeper.segment = static_cast<int>(file.number);
  keeper.files = 0;
  if (!keeper.orphaned) {
    return;
  }
  Segment segment{
      .id = *keeper.segment, .length = file.length, .used = keeper.size.bytes_of(file.used)};
  // Its name is "SYSV" and its key.
  const std::string key = std::string(file.name).erase(0, 4);
  std::from_chars(key.data(), key.data() + key.size(), segment.key, 16);
  if (!segments_) {
    segments_.emplace(paths_);
  }
  if (const auto resident = segments_->namespace_of(segment, keeper.size)) {
    keeper.command = fmt::format(
        "{}ipcrm -m {}", resident->ours ? "" : fmt::format("nsenter -t {} --ipc ", resident->pid),
        segment.id);
  } else {
    keeper.note = "its IPC namespace cannot be told; look for it with ipcs -m in each";
  }
}

KeeperTable::Entry& KeeperTable::keeper_of(PageSize size, const PageRun& run) {
  if (!run.anonymous) {
    if (const auto file = by_page_cache_.find(run.owner); file != by_page_cache_.end()) {
      return *file->second;
    }
  } else {
    Entry*& known = by_anonymous_owner_[{run.owner, run.forked}];
    if (known == nullptr) {
      const Users& users = (run.forked ? by_fork_family_ : by_private_pages_)[run.owner];
      known = users.empty() ? nullptr : &entry({KeeperKind::process, size}, users);
    }
    if (known != nullptr) {
      return *known;
    }
  }
  Entry& unknown = entry({.size = size, .subject = run.charged}, {});
  unknown.keeper.note =
      run.anonymous && !busy_.empty()
          ? fmt::format("perhaps mapped by a process that did not let go of its mmap lock: pid {}",
                        fmt::join(busy_, ", "))
          : "in no file and no mapping: pinned by a device, a driver or a pipe";
  return unknown;
}

void KeeperTable::add_pages(PageSize size, const PageRun& run) {
  Entry& added = keeper_of(size, run);
  added.keeper.used[run.node] += run.pages;
  // The agent has the file of its hold open, but is in another cgroup.
  if (run.charged != 0 &&
      (added.cgroup == 0 || cgroups_.path(run.charged) == CgroupLayout::kHeld)) {
    added.cgroup = run.charged;
  }
}

void KeeperTable::add_private_promises(const std::vector<Mapping>& mappings) {
  // Tasks that share their memory but not their descriptors each show the same mappings.
  std::unordered_set<ObjectId> counted;
  for (const Mapping& mapping : mappings) {
    if (!mapping.shared && mapping.promised > 0 && counted.insert(mapping.id).second) {
      const User user{mapping.process, mapping.cgroup};
      entry({KeeperKind::process, mapping.size}, {{user.process.pid, user}}).keeper.promised +=
          mapping.promised;
    }
  }
}

std::vector<Keeper> KeeperTable::take_keepers() {
  std::vector<Keeper> keepers;
  for (auto& [key, each] : entries_) {
    Keeper& keeper = each.keeper;
    if (each.cgroup != 0) {
      keeper.cgroup = cgroups_.path(each.cgroup);
      keeper.workload = cgroups_.workload(each.cgroup);
    }
    if (!each.removable.empty()) {
      keeper.command = "rm -- " + shell_words(each.removable);
    }
    if (keeper.total_used() + keeper.promised > 0) {
      keepers.push_back(std::move(keeper));
    }
  }
  return keepers;
}

}  // namespace hugeward
