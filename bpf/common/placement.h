// Which NUMA nodes a task may take a mapping's pages from.
#pragma once

#include "common/shared.h"

// `vma` may be null.
static __always_inline struct mempolicy* policy_for(struct task_struct* task,
                                                    struct vm_area_struct* vma) {
  if (!has_policies()) {
    return NULL;
  }
  struct mempolicy* own = vma ? BPF_CORE_READ(vma, vm_policy) : NULL;
  return own ? own : BPF_CORE_READ(task, mempolicy);
}

static __always_inline __u64 policy_nodes(struct mempolicy* policy) {
  return READ_ELEMENT(policy, struct mempolicy, nodes, 0);
}

static __always_inline int policy_mode(struct mempolicy* policy) {
  return policy ? BPF_CORE_READ(policy, mode) : MPOL_DEFAULT;
}

static __always_inline struct hw_placement placement_of(struct task_struct* task,
                                                        struct vm_area_struct* vma) {
  struct hw_placement placement = {.cpuset = cpuset_nodes(task), .policy = ~0ULL};
  struct mempolicy* policy = policy_for(task, vma);
  // The kernel ignores a policy whose nodes are all outside the cpuset.
  if (policy_mode(policy) == MPOL_BIND && (policy_nodes(policy) & placement.cpuset)) {
    placement.policy = policy_nodes(policy);
  }
  return placement;
}

static __always_inline __u64 allowed_nodes(const struct hw_placement* placement) {
  return placement->cpuset & placement->policy & settings.nodes;
}

struct spill {
  bool happened;
  bool asked;  // a policy names the node; otherwise it is where the task runs
  __u32 wanted;
};

// For the current task. An interleaving or bound one wants no node in particular.
static __always_inline struct spill spill_of(struct vm_area_struct* vma, __u32 landed) {
  struct task_struct* task = current_task();
  struct mempolicy* policy = policy_for(task, vma);
  const int mode = policy_mode(policy);
  const bool asked = mode == MPOL_PREFERRED || mode == MPOL_PREFERRED_MANY;
  if (landed >= HW_MASK_NODES || (!asked && mode != MPOL_DEFAULT && mode != MPOL_LOCAL)) {
    return (struct spill){};
  }
  const __u32 local = bpf_get_numa_node_id();
  __u64 wanted = asked ? policy_nodes(policy) : (__u64)(local < HW_MASK_NODES) << (local % 64);
  wanted &= cpuset_nodes(task) & settings.nodes;
  if (!wanted || (wanted >> landed & 1)) {
    return (struct spill){};
  }
  // Volatile, or clang 16 sees a count of trailing zeros, and crashes for want of an instruction.
  const volatile __u64 below_first = (wanted & -wanted) - 1;
  return (struct spill){true, asked, __builtin_popcountll(below_first)};
}
