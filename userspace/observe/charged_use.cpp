#include "observe/charged_use.hpp"

#include <algorithm>

#include "host/file.hpp"

namespace hugeward {
namespace {

using PagesByNode = std::map<NodeId, Pages>;

// What is charged to each cgroup itself. The root has whatever no other has.
std::map<std::string, PagesByNode> read_own_charges(const Cgroupfs& cgroupfs, const Pool& pool,
                                                    bool& adds_up) {
  std::map<std::string, PagesByNode> own;
  for (const NodePool& node : pool.nodes) {
    own["/"][node.node] = node.total_used();
  }
  cgroupfs.walk("/", [&](const std::string& cgroup) {
    const auto parent = parent_of(cgroup);
    if (!parent) {
      return pool.total_used() > 0;
    }
    // A page is charged before it leaves the pool, and shows on a node only afterwards.
    Pages on_no_node = pool.size.pages_in(
        read_integer(cgroupfs.file(cgroup, pool.size, HugetlbFile::used)).value_or(0));
    if (on_no_node == 0) {
      return false;
    }
    own[cgroup] = cgroupfs.used_by_node(cgroup, pool.size).value_or(PagesByNode{});
    for (const auto& [node, pages] : own[cgroup]) {
      own[std::string(*parent)][node] -= pages;
      on_no_node -= pages;
    }
    adds_up = adds_up && on_no_node == 0;
    return true;
  });
  return own;
}

// Reserved cgroups hold services that may have started before the kubelet turned the controller
// on. Pods never do.
bool may_hide_another_group(std::string_view cgroup, PageSize size, const Cgroupfs& cgroupfs,
                            const CgroupLayout& layout) {
  const auto is_above = [&](const std::string& root) {
    return root != cgroup && is_within(root, cgroup) && cgroupfs.id(root);
  };
  return is_above(layout.system) || is_above(layout.kube) ||
         (is_above(layout.pods) && !cgroupfs.limits(layout.pods, size)) ||
         (is_above(std::string(CgroupLayout::kHeld)) &&
          !cgroupfs.limits(CgroupLayout::kHeld, size));
}

}  // namespace

bool ChargedUse::update(HostSources& host, const Snapshot& snapshot, Clock::duration longest) {
  if (snapshot.time < valid_until_ && snapshot.pools == pools_ && snapshot.layout == layout_) {
    return false;
  }
  pools_ = snapshot.pools;
  layout_ = snapshot.layout;
  const bool settled = read(host, snapshot) && host.sysfs.read_pools() == snapshot.pools;
  valid_until_ = snapshot.time + (settled ? longest : Clock::duration::zero());
  return true;
}

// Returns whether the counts add up, which they do not while a page is being taken or freed.
bool ChargedUse::read(HostSources& host, const Snapshot& snapshot) {
  const Cgroupfs& cgroupfs = host.cgroupfs;
  table_ = {};
  if (!cgroupfs.mounted()) {
    return true;
  }
  bool adds_up = true;
  for (const Pool& pool : snapshot.pools) {
    for (const auto& [cgroup, by_node] : read_own_charges(cgroupfs, pool, adds_up)) {
      const bool has_any =
          std::ranges::any_of(by_node, [](auto entry) { return entry.second > 0; });
      if (!has_any || may_hide_another_group(cgroup, pool.size, cgroupfs, snapshot.layout)) {
        continue;
      }
      const auto workload = std::make_shared<const Workload>(host.reservations.workload_of(cgroup));
      for (const auto& [node, pages] : by_node) {
        table_.add(workload, pool.size, node, pages);
      }
    }
  }
  return adds_up && !table_.exceeds(snapshot.pools);
}

}  // namespace hugeward
