// Notes the processes whose mappings are worth listing again.
#include "common/promises.h"
#include "common/task_notes.h"
#include "common/tenants.h"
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

static __always_inline void mark_as_mapper(__u32 pid) {
  const __u32 unchanged = false;
  __u32* changed = find_or_add(&mappers, &pid, &unchanged);
  if (changed) {
    mark_changed(changed);
  } else {
    note_table_full(HW_TABLE_MAPPERS);
    count_lost_event();
    announce(HW_MAPPINGS_CHANGED);
  }
}

// Any process may have inherited a shared mapping, and come to touch its promised pages.
static __always_inline void mark_confined(__u32 pid) {
  if (state.shared_promises) {
    mark_as_mapper(pid);
  } else {
    mark_if_mapper(pid);
  }
}

// hugetlb_reserve_pages(inode, from, to, mapping, flags)
static __always_inline void pages_mapped_handler(__u64* ctx, __u32 tid) {
  const bool has_mapping = argument(ctx, 3) != 0;
  if (promise_was_refused((long)ctx[5])) {
    refused_promise(argument(ctx, 0), ctx[1], ctx[2], ctx[4], has_mapping);
  } else if (!is_empty_request(has_mapping, ctx[4])) {
    // At once, since a child may confine itself before userspace has looked.
    if (!has_mapping || (ctx[4] & VM_MAYSHARE)) {
      state.shared_promises = true;
    }
    mark_as_mapper(current_pid());
  }
}

HOOK_WITH_TWIN("fexit/hugetlb_reserve_pages", pages_mapped)

SEC("fexit/do_mbind")
int BPF_PROG(mapping_bound) {
  mark_confined(current_pid());
  return 0;
}

SEC("fexit/do_set_mempolicy")
int BPF_PROG(task_bound) {
  mark_confined(current_pid());
  return 0;
}

SEC("fexit/mpol_rebind_task")
int BPF_PROG(cpuset_changed, struct task_struct* task) {
  mark_confined(task->tgid);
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
  mark_confined(BPF_CORE_READ(task, tgid));
  return 0;
}
