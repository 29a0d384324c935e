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

static __always_inline bool is_confining(const struct hw_placement* placement) {
  const __u64 nodes = allowed_nodes(placement);
  return nodes != 0 && nodes != settings.nodes;
}
