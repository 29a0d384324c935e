#include "observe/known_cgroups.hpp"

#include <algorithm>

namespace hugeward {

KnownCgroups::KnownCgroups(Kernel& kernel, const Cgroupfs& cgroupfs, ReservationSource& names,
                           Now now)
    : kernel_(kernel), cgroupfs_(cgroupfs), names_(names), now_(std::move(now)) {}

KnownCgroups::Entry& KnownCgroups::entry(CgroupId id) {
  if (const auto found = entries_.find(id); found != entries_.end()) {
    return found->second;
  }
  if (auto path = kernel_.take_cgroup_path(id)) {
    return add(id, std::move(*path));
  }
  search_tree();
  return entries_.contains(id) ? entries_.at(id) : add(id, "");
}

// For when the kernel had no room for a path. One search serves every id that was missing by then.
void KnownCgroups::search_tree() {
  if (std::exchange(searched_, true)) {
    return;
  }
  cgroupfs_.walk("/", [&](const std::string& path) {
    watch(path);
    return true;
  });
}

KnownCgroups::Entry& KnownCgroups::add(CgroupId id, std::string path) {
  Entry& added = entries_[id] = {.path = std::move(path), .first_seen = now_()};
  // Before the check, so that a removal is either seen now or reported later.
  if (!kernel_.watch_cgroup(id)) {
    unwatched_.insert(id);
  }
  check(id);
  return added;
}

void KnownCgroups::watch(const std::string& path) {
  if (const auto id = cgroupfs_.id(path);
      id && (!entries_.contains(*id) || removed_.contains(*id))) {
    removed_.erase(*id);
    add(*id, path);
  }
}

void KnownCgroups::check(CgroupId id) {
  const std::string& path = entry(id).path;
  if (!removed_.contains(id) && (path.empty() || cgroupfs_.id(path) != id)) {
    removed_.insert(id);
    unwatched_.erase(id);
    kernel_.unwatch_cgroup(id);
  }
}

void KnownCgroups::check_all() {
  for (const auto& [id, known] : entries_) {
    check(id);
  }
}

void KnownCgroups::collect_paths() {
  for (const CgroupId id : kernel_.cgroups_with_paths()) {
    entry(id);
    kernel_.take_cgroup_path(id);
  }
}

const WorkloadRef& KnownCgroups::workload(CgroupId id) {
  Entry& known = entry(id);
  if (!known.workload) {
    rename(id, known);
  }
  return known.workload;
}

bool KnownCgroups::rename(CgroupId id, Entry& known) {
  Workload workload =
      known.path.empty() ? Workload{.cgroup = "unknown"} : names_.workload_of(known.path);
  if (!workload.pod_uid.empty() && (workload.pod.empty() || workload.container.empty())) {
    nameless_.insert(id);
  } else {
    nameless_.erase(id);
  }
  if (known.workload && *known.workload == workload) {
    return false;
  }
  known.workload = std::make_shared<const Workload>(std::move(workload));
  return true;
}

void KnownCgroups::rename_all() {
  for (auto& [id, known] : entries_) {
    known.workload.reset();
  }
}

bool KnownCgroups::rename_nameless(Instant seen_since) {
  bool changed = false;
  for (const CgroupId id : std::set(nameless_)) {
    if (Entry& known = entries_.at(id); known.first_seen >= seen_since) {
      changed = rename(id, known) || changed;
    }
  }
  return changed;
}

void KnownCgroups::forget(CgroupId id) {
  entries_.erase(id);
  removed_.erase(id);
  nameless_.erase(id);
  kernel_.take_cgroup_path(id);
}

}  // namespace hugeward
