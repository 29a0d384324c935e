#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "kernel/ids.hpp"
#include "model/node_set.hpp"
#include "model/units.hpp"
#include "model/workload.hpp"

namespace hugeward {

// While `pods` is 0, the guard does nothing.
struct GuardGroups {
  CgroupId pods = 0;
  CgroupId system = 0;
  CgroupId kube = 0;
  bool dry_run = false;

  bool operator==(const GuardGroups&) const = default;
};

struct GuardRefusal {
  Process process;
  PageSize size;
  NodeSet nodes;
  Pages asked = 0;
  Pages taken = 0;  // used by pods on those nodes, or promised to them
  Pages allocatable = 0;
};

struct GuardRefusals {
  std::int64_t count = 0;  // since the programs were attached, those of a dry run too
  GuardRefusal last;
};

// The guard's programs decide by themselves. This tells them who the pods are and what is reserved.
class KernelGuard {
 public:
  KernelGuard() = default;
  KernelGuard(const KernelGuard&) = delete;
  KernelGuard(KernelGuard&&) = delete;
  KernelGuard& operator=(const KernelGuard&) = delete;
  KernelGuard& operator=(KernelGuard&&) = delete;
  virtual ~KernelGuard() = default;

  virtual void set_reserved(PageSize size, const std::map<NodeId, Pages>& reserved) = 0;

  virtual GuardGroups groups() const = 0;
  virtual void set_groups(const GuardGroups& groups) = 0;

  // The programs add a pod to these when it maps or takes a page.
  virtual std::set<CgroupId> known_pods() const = 0;
  virtual std::size_t most_known_pods() const = 0;
  virtual void add_pod(CgroupId cgroup) = 0;
  virtual void remove_pod(CgroupId cgroup) = 0;

  // Finds the promises that pods got before the guard knew them. A process whose mmap lock is taken
  // is not waited for: its promises are found as soon as the lock is free.
  virtual void adopt_promises() = 0;

  virtual GuardRefusals refusals() const = 0;
};

}  // namespace hugeward
