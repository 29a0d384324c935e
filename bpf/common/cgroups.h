// Which cgroup a task is in, and its name.
#pragma once

#include "common/shared.h"

static __always_inline __u32 cgroup_id(struct cgroup* cgroup) {
  return BPF_CORE_READ(cgroup, kn, id);
}

// On cgroup v2 this is the task's own cgroup, even where the kernel charges an ancestor.
static __always_inline struct cgroup* cgroup_of_task(struct task_struct* task) {
  if (settings.legacy_cgroups) {
    struct cgroup_subsys_state* css = hugetlb_css(task);
    return BPF_CORE_READ(css, cgroup);
  }
  return BPF_CORE_READ(task, cgroups, dfl_cgrp);
}

static __always_inline struct cgroup* current_cgroup(void) {
  return cgroup_of_task(current_task());
}

static __always_inline __u32 current_cgroup_id(void) {
  return settings.legacy_cgroups ? cgroup_id(current_cgroup()) : bpf_get_current_cgroup_id();
}

static __always_inline struct cgroup* ancestor_at(struct cgroup* cgroup, int level) {
  return (struct cgroup*)READ_ELEMENT(cgroup, struct cgroup, ancestors, level);
}

static __always_inline bool is_within(struct cgroup* cgroup, struct cgroup* ancestor) {
  const int level = BPF_CORE_READ(ancestor, level);
  return level <= BPF_CORE_READ(cgroup, level) && ancestor_at(cgroup, level) == ancestor;
}

// The cgroups whose removal userspace wants to hear of.
SPARSE_MAP(watched_cgroups, __u32, __u32, 8192);

// Makes sure that userspace can look up the path of the cgroup at that address, and returns its id.
__u32 name_cgroup(__u64 address);
