#pragma once

#include "enforce/action_log.hpp"
#include "host/cgroupfs.hpp"
#include "kernel/kernel.hpp"
#include "model/snapshot.hpp"

namespace hugeward {

// Tells the guard's programs who the pods are and what is reserved. They decide by themselves.
class Guard {
 public:
  Guard(const Cgroupfs& cgroupfs, Enforcement& enforcement)
      : cgroupfs_(&cgroupfs), enforcement_(&enforcement) {}

  // `kernel` is null without BPF.
  ConfigProblems act(const Budget& budget, const CgroupLayout& layout, const Snapshot& snapshot,
                     Kernel* kernel);

 private:
  void set_cgroups(const CgroupLayout& layout, Kernel& kernel, Instant now);
  void list_pods(const CgroupLayout& layout, Kernel& kernel) const;
  void take_refusals(const GuardRefusals& refusals);

  const Cgroupfs* cgroupfs_;
  Enforcement* enforcement_;
  bool has_adopted_ = false;
  std::int64_t refusals_seen_ = 0;
  Instant next_sweep_;
};

}  // namespace hugeward
