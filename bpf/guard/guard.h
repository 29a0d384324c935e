// The guard refuses a confined pod's request for more pages than its nodes have allocatable.
//
//   requests.bpf.c   the hooks that refuse, and the requests that they have let through
//   promises.bpf.c   what those became: the pods' promises
//   room.bpf.c       whether one more fits
//   pods.bpf.c       who is a pod, and whose turn it is
//
// It keeps the addresses of mappings and files, not counts, and reads what they are promised when
// it decides. So it needs no agent to be right.
#pragma once

#include "common/cgroups.h"
#include "hugeward/guard.h"

// A request that was let through, and that the kernel has yet to make a promise of.
struct guard_request {
  __u64 task;
  __u64 registers;
  __u64 call;  // see call_in_progress
  __u64 nodes;
  __u64 pages;
  __u64 size;
};

// A private mapping, or a shared file.
struct guard_promise {
  __u64 inode;
  __u64 vma;   // for a file, one of its mappings, or 0
  __u64 task;  // whose nodes count for as long as it has `mm`
  __u64 mm;
  __u64 nodes;   // those that count otherwise
  __u64 others;  // the nodes of further pods that have mapped the file
  __u64 taken;   // no fewer than the pages that it has, with those that are still being cleared
  __u32 taker;   // the thread that last began to take a page
  __u32 pods;
  __u32 shared;
  __u32 split_off;
};

SINGLE_VALUE_MAP(guard_settings, struct hw_guard_settings);
SINGLE_VALUE_MAP(guard_state, struct hw_guard_state);
SPARSE_MAP(guard_pools, __u32, struct hw_guard_pool, 16);
SPARSE_MAP(guard_pods, __u32, __u32, HW_GUARD_PODS);
// By the inode of a shared file, else by the task.
SPARSE_MAP(guard_requests, __u64, struct guard_request, 256);
// By the inode of a shared file, else by the mapping.
SPARSE_MAP(guard_promises, __u64, struct guard_promise, 4096);

static __always_inline __u32 pods_cgroup(void) {
  const struct hw_guard_settings* guard = single_value(&guard_settings);
  return guard ? guard->pods : 0;
}

static __always_inline bool is_known_pod(__u32 cgroup, __u32 pods) {
  const __u32* root = bpf_map_lookup_elem(&guard_pods, &cgroup);
  return root && *root == pods;
}

// A digest of the system call that a task is in, or 0 once that has a result.
static __always_inline __u64 call_in_progress(struct pt_regs* regs) {
  const int number = unfinished_syscall(regs);
  if (number < 0) {
    return 0;
  }
  const __u64 arguments =
      syscall_argument(regs, 1) ^ syscall_argument(regs, 3) << 24 ^ syscall_argument(regs, 4) << 44;
  return arguments << 8 | (__u8)number;
}

// No hook sees an mmap fail before it comes to the promise, so this asks whether the call goes on.
static __always_inline bool is_under_way_elsewhere(const struct guard_request* request) {
  return request->task != bpf_get_current_task() &&
         call_in_progress((struct pt_regs*)request->registers) == request->call;
}

// The pods' cgroup if the one at that address is within it, which is then known; else 0.
__u32 pods_cgroup_above(__u64 address);

static __always_inline __u32 pods_cgroup_of(__u64 task) {
  return pods_cgroup_above((__u64)cgroup_of_task((struct task_struct*)task));
}

// Requests are judged one at a time. False if the turn did not come in a long while.
int take_turn(void);
int end_turn(void);

// Notes the promise of a mapping, or with none of a SysV segment, if there is any.
int note_promise(__u64 mapper, __u64 inode, __u64 vma, __u32 pods);
__u64 pages_of_promise(const struct guard_promise* promise);
__u64 nodes_of_promise(const struct guard_promise* promise);

// Whether `asked` more pages fit on `nodes`. If not, it fills in `taken` and `allocatable`.
int has_room(struct hw_guard_refusal* request, __u32 page_shift);
