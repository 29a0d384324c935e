// Judges each request for a promise. The hooks that may refuse are not told its length, so that
// comes from the registers of the system call.
#include <asm-generic/hugetlb_encode.h>
#include <linux/magic.h>
#include <linux/mman.h>

#include "common/placement.h"
#include "common/pools.h"
#include "common/promises.h"
#include "failures/incidents.h"
#include "guard/guard.h"

__noinline int let_through(__u64 key, const struct hw_guard_refusal* asked) {
  if (!asked) {
    return 0;
  }
  struct pt_regs* registers = current_registers();
  const struct guard_request request = {.task = bpf_get_current_task(),
                                        .registers = (__u64)registers,
                                        .call = call_in_progress(registers),
                                        .nodes = asked->nodes,
                                        .pages = asked->asked,
                                        .size = asked->size};
  return (int)bpf_map_update_elem(&guard_requests, &key, &request, BPF_ANY);
}

// Whether another task is asking for pages of the same file, and so perhaps for the same pages.
static __always_inline bool is_being_asked_for(__u64 key) {
  const struct guard_request* other = bpf_map_lookup_elem(&guard_requests, &key);
  return other && is_under_way_elsewhere(other);
}

// Takes the refusal's pool, size and pages, and fills in the rest. `key` is the request's.
// Returns whether the pages do not fit.
__noinline int is_too_much(struct hw_refusal* refusal, __u64 key, __u32 page_shift) {
  struct hw_guard_state* guard = single_value(&guard_state);
  if (!refusal || !guard || refusal->asked == 0 || !is_confining(&refusal->placement) ||
      room_to_overcommit((struct hstate*)refusal->hstate) > 0 || !take_turn()) {
    return false;
  }
  // Not on the stack, of which the calls from here need nearly all that the verifier allows.
  struct hw_guard_refusal* request = &guard->judged;
  request->nodes = allowed_nodes(&refusal->placement);
  request->asked = refusal->asked;
  request->size = refusal->size;
  bool too_much = false;
  if (!is_being_asked_for(key)) {
    too_much = !has_room(request, page_shift);
    if (too_much) {
      request->pid = current_pid();
      bpf_get_current_comm(request->comm, sizeof(request->comm));
      guard->last = *request;
      refusal->bound_limit = request->allocatable << page_shift;
      refusal->bound_used = request->taken << page_shift;
    } else {
      let_through(key, request);
    }
  }
  end_turn();
  return too_much;
}

// Returns what the system call gets.
static __always_inline int refuse(const struct hw_refusal* refusal) {
  const struct hw_guard_settings* groups = single_value(&guard_settings);
  struct hw_guard_state* guard = single_value(&guard_state);
  if (!groups || !guard) {
    return 0;
  }
  __sync_fetch_and_add(&guard->refusals, 1);
  if (groups->dry_run) {
    announce(HW_TALLIES_CHANGED);
    return 0;
  }
  report_failure(refusal);
  return -ENOMEM;
}

static __always_inline struct hw_refusal request_for(enum hw_operation operation, __u64 hstate,
                                                     __u64 bytes, __u32 page_shift) {
  return (struct hw_refusal){.hstate = hstate,
                             .asked = pages_for(bytes, page_shift),
                             .placement = placement_of(current_task(), NULL),
                             .size = size_of_shift(page_shift),
                             .operation = operation,
                             .outcome = HW_GOT_ENOMEM,
                             .cause = HW_CAUSE_GUARD};
}

static long note_if_hugetlb(struct task_struct* task, struct vm_area_struct* vma, __u64* found) {
  *found = vma->vm_flags & VM_HUGETLB;
  return 0;
}

// Such a mapping gives its pages back first.
static __always_inline bool may_replace_hugepages(__u64 address) {
  __u64 found = false;
  return bpf_find_vma(bpf_get_current_task_btf(), address, note_if_hugetlb, &found, 0) == -EBUSY ||
         found;
}

static __always_inline int judge_mmap(__u64 file) {
  struct pt_regs* registers = current_registers();
  const __u64 task = bpf_get_current_task();
  // shmat, exec and remap_file_pages come here too.
  if (current_syscall() != SYSCALL_MMAP) {
    return 0;
  }
  const __u64 flags = syscall_argument(registers, 3);
  struct inode* inode = BPF_CORE_READ((struct file*)file, f_inode);
  // A mount with min_size has been promised its pages already.
  if ((flags & MAP_NORESERVE) || !pods_cgroup_of(task) ||
      BPF_CORE_READ(mount_of(inode), spool, rsv_hpages) > 0) {
    return 0;
  }
  const __u32 page_shift = BPF_CORE_READ(inode, i_blkbits);
  struct hw_refusal refusal =
      request_for(HW_OP_MMAP, (__u64)pool_of(inode), syscall_argument(registers, 1), page_shift);
  const bool shared = flags & MAP_SHARED;
  if (shared) {
    const __u64 from = syscall_argument(registers, 5) >> page_shift;
    refusal.asked -= pages_in_regions((__u64)file_resv_map(inode), from, from + refusal.asked);
  }
  if (!is_too_much(&refusal, shared ? (__u64)inode : task, page_shift) ||
      ((flags & MAP_FIXED) && may_replace_hugepages(syscall_argument(registers, 0)))) {
    return 0;
  }
  return refuse(&refusal);
}

// Every mmap on the machine passes here.
SEC("fmod_ret/security_mmap_file")
int BPF_PROG(guard_mmap, struct file* file) {
  if (!file || file->f_inode->i_sb->s_magic != HUGETLBFS_MAGIC) {
    return 0;
  }
  return judge_mmap(argument(ctx, 0)) ? -ENOMEM : 0;
}

// Only a new segment passes here.
SEC("fmod_ret/security_shm_alloc")
int BPF_PROG(guard_shmget) {
  struct pt_regs* registers = current_registers();
  const __u64 task = bpf_get_current_task();
  if (current_syscall() != SYSCALL_SHMGET) {
    return 0;
  }
  const __u32 flags = syscall_argument(registers, 2);
  const __u32 key = flags >> HUGETLB_FLAG_ENCODE_SHIFT;
  const struct hw_guard_pool* pool = bpf_map_lookup_elem(&guard_pools, &key);
  if (!pool || (flags & (SHM_HUGETLB | SHM_NORESERVE)) != SHM_HUGETLB || !pods_cgroup_of(task)) {
    return 0;
  }
  const __u32 page_shift = pool->shift;
  struct hw_refusal refusal =
      request_for(HW_OP_SHMGET, pool->hstate, syscall_argument(registers, 1), page_shift);
  return is_too_much(&refusal, task, page_shift) ? refuse(&refusal) : 0;
}

// The request becomes a promise in one turn, so nobody sees both or neither.
SEC("fexit/hugetlb_reserve_pages")
int BPF_PROG(guard_promise, void* file, __u64 from, __u64 to, void* mapping, __u64 flags,
             long result) {
  const __u64 inode = argument(ctx, 0);
  const __u64 vma = argument(ctx, 3);
  const __u64 task = bpf_get_current_task();
  const __u32 pods = is_empty_request(vma, flags) ? 0 : pods_cgroup_of(task);
  if (!pods) {
    return 0;
  }
  const __u64 key = vma && (flags & VM_MAYSHARE) ? inode : task;
  const struct guard_request* request = bpf_map_lookup_elem(&guard_requests, &key);
  const bool has_turn = request && take_turn();
  if (!promise_was_refused(result)) {
    note_promise(task, inode, vma, pods);
  }
  if (request) {
    bpf_map_delete_elem(&guard_requests, &key);
  }
  if (has_turn) {
    end_turn();
  }
  return 0;
}
