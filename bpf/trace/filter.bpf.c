// Decides whether a task is one of those that a trace was limited to.
#include "trace/filter.h"

SPARSE_MAP(traced_pids, __u32, __u32, HW_MOST_TRACED);
SPARSE_MAP(traced_cgroups, __u32, __u32, HW_MOST_TRACED);

struct ancestor_search {
  struct cgroup* cgroup;
  bool found;
};

static long stop_at_traced(__u32 level, struct ancestor_search* search) {
  const __u32 id = cgroup_id(ancestor_at(search->cgroup, (int)level));
  search->found = bpf_map_lookup_elem(&traced_cgroups, &id) != NULL;
  return search->found;
}

static __always_inline bool in_traced_cgroup(void) {
  struct cgroup* cgroup = current_cgroup();
  struct ancestor_search search = {.cgroup = cgroup};
  bpf_loop(BPF_CORE_READ(cgroup, level) + 1, stop_at_traced, &search, 0);
  return search.found;
}

__noinline int is_chosen_task(void) {
  const __u32 pid = current_pid();
  if ((settings.trace.tasks & HW_BY_PID) && !bpf_map_lookup_elem(&traced_pids, &pid)) {
    return false;
  }
  if (settings.trace.tasks & HW_BY_DESCENT) {
    const struct hw_traced_task* task =
        bpf_task_storage_get(&traced_tasks, bpf_get_current_task_btf(), NULL, 0);
    if (!task || !task->followed) {
      return false;
    }
  }
  return !(settings.trace.tasks & HW_BY_CGROUP) || in_traced_cgroup();
}

// It fires for threads too, and before the child has run.
SEC("tp_btf/sched_process_fork")
int BPF_PROG(trace_fork, struct task_struct* parent, struct task_struct* child) {
  const struct hw_traced_task* ancestor = bpf_task_storage_get(&traced_tasks, parent, NULL, 0);
  struct hw_traced_task followed = {.followed = true};
  if (ancestor && ancestor->followed &&
      !bpf_task_storage_get(&traced_tasks, child, &followed, BPF_LOCAL_STORAGE_GET_F_CREATE)) {
    count_lost_event();
  }
  return 0;
}
