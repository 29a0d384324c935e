// Notes the processes whose mappings are worth listing again.
#include "common/promises.h"
#include "failures/refusals.h"

// Processes that may have promises, each with whether its mappings or nodes have changed.
SPARSE_MAP(mappers, __u32, __u32, 8192);

static __always_inline void mark_changed(__u32* changed) {
  __sync_lock_test_and_set(changed, true);
  announce(HW_MAPPINGS_CHANGED);
}

static __always_inline void mark_if_mapper(__u32 pid) {
  __u32* changed = bpf_map_lookup_elem(&mappers, &pid);
  if (changed) {
    mark_changed(changed);
  }
}

SEC("fexit/hugetlb_reserve_pages")
int BPF_PROG(pages_mapped, void* inode, __u64 from, __u64 to, void* mapping, __u64 flags,
             long result) {
  if (promise_was_refused(result)) {
    refused_promise(argument(ctx, 0), from, to, flags, argument(ctx, 3) != 0);
    return 0;
  }
  if (is_empty_request(mapping, flags)) {
    return 0;
  }
  const __u32 pid = current_pid();
  const __u32 unchanged = false;
  __u32* changed = find_or_add(&mappers, &pid, &unchanged);
  if (changed) {
    mark_changed(changed);
  } else {
    count_lost_event();
  }
  return 0;
}

SEC("fexit/do_mbind")
int BPF_PROG(mapping_bound) {
  mark_if_mapper(current_pid());
  return 0;
}

SEC("fexit/do_set_mempolicy")
int BPF_PROG(task_bound) {
  mark_if_mapper(current_pid());
  return 0;
}

SEC("fexit/mpol_rebind_task")
int BPF_PROG(cpuset_changed, struct task_struct* task) {
  mark_if_mapper(task->tgid);
  return 0;
}

// A file's promise outlives its mapper, so no counter of the pool shows this.
SEC("raw_tp/sched_process_exit")
int BPF_PROG(task_exited) {
  if (bpf_get_current_task_btf()->signal->live.counter == 0) {
    mark_if_mapper(current_pid());
  }
  return 0;
}

SEC("raw_tp/cgroup_attach_task")
int BPF_PROG(task_moved, void* cgroup, void* path, struct task_struct* task) {
  mark_if_mapper(BPF_CORE_READ(task, tgid));
  return 0;
}
