#include "enforce/guard.hpp"

#include "diagnose/phrases.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

constexpr std::chrono::minutes kSweepInterval{5};

std::string refusal_in_words(const GuardRefusal& refusal) {
  return fmt::format(
      "refuse {} to {} (pid {}) on {}, where pods use or are promised {} of the {} allocatable",
      phrase::pages(refusal.asked, refusal.size), printable(refusal.process.comm),
      refusal.process.pid, phrase::nodes(refusal.nodes), refusal.taken, refusal.allocatable);
}

}  // namespace

ConfigProblems Guard::act(const Budget& budget, const CgroupLayout& layout,
                          const Snapshot& snapshot, Kernel* kernel) {
  try {
    if (kernel == nullptr) {
      throw Error("BPF is unavailable");
    }
    for (const Pool& pool : snapshot.pools) {
      kernel->guard().set_reserved(pool.size, budget.of(pool.size).by_node);
    }
    set_cgroups(layout, *kernel, snapshot.time);
    take_refusals(kernel->guard().refusals());
  } catch (const Error& error) {
    return {{fmt::format("the guard is not in force, because {}", error.what()),
             "see the finding degraded, or take guard out of --enforce"}};
  }
  if (layout.pods.empty() || !cgroupfs_->id(layout.pods)) {
    return {{"the guard is not in force, because the pods have no cgroup",
             "it begins as soon as that is made; name another with --pods-cgroup"}};
  }
  return {};
}

void Guard::set_cgroups(const CgroupLayout& layout, Kernel& kernel, Instant now) {
  const auto id_of = [&](const std::string& cgroup) {
    return cgroup.empty() ? 0 : cgroupfs_->id(cgroup).value_or(0);
  };
  KernelGuard& guard = kernel.guard();
  const GuardGroups wanted{id_of(layout.pods), id_of(layout.system), id_of(layout.kube),
                           enforcement_->dry_run};
  if (guard.groups() != wanted || !has_adopted_) {
    has_adopted_ = false;
    guard.set_groups(wanted);
    list_pods(layout, kernel);
    guard.adopt_promises();
    has_adopted_ = true;
  } else if (now >= next_sweep_) {
    next_sweep_ = now + kSweepInterval;
    if (guard.known_pods().size() > guard.most_known_pods() / 2) {
      list_pods(layout, kernel);
    }
  }
}

// The programs add a pod when it maps or takes a page. This adds those that had pages before, and
// drops those that have none.
void Guard::list_pods(const CgroupLayout& layout, Kernel& kernel) const {
  std::set<CgroupId> with_pages;
  for (const auto& [id, account] : kernel.accounts()) {
    with_pages.insert({account.cgroup, account.promiser});
  }
  KernelGuard& guard = kernel.guard();
  for (const CgroupId id : guard.known_pods()) {
    if (!with_pages.contains(id)) {
      guard.remove_pod(id);
    }
  }
  if (guard.groups().pods == 0) {
    return;
  }
  cgroupfs_->walk(layout.pods, [&](const std::string& cgroup) {
    const CgroupId id = cgroupfs_->id(cgroup).value_or(0);
    if (layout.group_of(cgroup) != Group::pods) {
      guard.remove_pod(id);
    } else if (id != 0 && with_pages.contains(id)) {
      guard.add_pod(id);
    }
    return true;
  });
}

// Only a dry run logs here. A real refusal is a failure, and is logged as one.
void Guard::take_refusals(const GuardRefusals& refusals) {
  // The count starts again when the probes are loaded again.
  const std::int64_t before = std::exchange(refusals_seen_, refusals.count);
  std::int64_t added = refusals.count - (refusals.count >= before ? before : 0);
  if (added == 0) {
    return;
  }
  if (enforcement_->dry_run) {
    const std::string others = added > 1 ? fmt::format(", and {} earlier requests", added - 1) : "";
    record_action(*enforcement_, kGuardRefused, refusal_in_words(refusals.last) + others);
    --added;
  }
  enforcement_->actions[kGuardRefused] += added;
}

}  // namespace hugeward
