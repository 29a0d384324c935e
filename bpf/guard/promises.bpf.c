// Follows the pods' promises, from the call that makes one to the end of its mapping or file.
#include "common/promises.h"
#include "common/placement.h"
#include "common/task_notes.h"
#include "guard/guard.h"
#include "ledger/ledger.h"

static __always_inline __u64 larger(__u64 one, __u64 other) { return one > other ? one : other; }

static __always_inline __u64 nodes_for(struct task_struct* task, struct vm_area_struct* vma) {
  const struct hw_placement placement = placement_of(task, vma);
  return allowed_nodes(&placement);
}

static __always_inline __u64 pages_in_mapping(struct vm_area_struct* vma, struct inode* inode) {
  return (BPF_CORE_READ(vma, vm_end) - BPF_CORE_READ(vma, vm_start)) >>
         BPF_CORE_READ(inode, i_blkbits);
}

__noinline __u64 pages_of_promise(const struct guard_promise* promise) {
  if (!promise) {
    return 0;
  }
  struct inode* inode = (struct inode*)promise->inode;
  struct vm_area_struct* vma = (struct vm_area_struct*)promise->vma;
  struct mm_struct* mm = (struct mm_struct*)promise->mm;
  if (promise->shared) {
    const __u64 covered = file_covered_pages(inode);
    return less_or_zero(covered, larger(promise->taken, file_used_pages(inode)));
  }
  // While a mapping is being split or moved, its old self still covers the same pages.
  if (BPF_CORE_READ(vma, vm_mm) != mm || BPF_CORE_READ(vma, vm_file, f_inode) != inode ||
      (promise->split_off && mappings_may_be_changing(mm))) {
    return 0;
  }
  const __u64 from = page_index(vma, BPF_CORE_READ(vma, vm_start), size_of_file(inode));
  const __u64 length = pages_in_mapping(vma, inode);
  const __u64 pages = private_promised_pages(vma, from, from + length);
  // A page can count as both used and promised: just after it is charged, and since 6.9 also while
  // it is being unmapped.
  const __u64 never_taken = less_or_zero(length, promise->taken);
  const bool in_transit = new_page_of(promise->taker) || pages_may_be_leaving(mm);
  return pages > never_taken && in_transit ? never_taken : pages;
}

// As they are now: a process may bind a mapping, or itself, after the mmap.
__noinline __u64 nodes_of_promise(const struct guard_promise* promise) {
  if (!promise) {
    return 0;
  }
  struct inode* inode = (struct inode*)promise->inode;
  struct task_struct* task = (struct task_struct*)promise->task;
  struct vm_area_struct* vma = (struct vm_area_struct*)promise->vma;
  const __u64 mm = promise->mm;
  if (!task || (__u64)BPF_CORE_READ(task, mm) != mm) {
    return promise->nodes | promise->others;
  }
  // The policy of one part of a file says nothing about the rest.
  if (promise->shared && vma && policy_for(task, vma) != policy_for(task, NULL) &&
      pages_in_mapping(vma, inode) < file_covered_pages(inode)) {
    return (cpuset_nodes(task) & settings.nodes) | promise->others;
  }
  return nodes_for(task, vma) | promise->others;
}

static __always_inline struct guard_promise promise_of(struct task_struct* task, __u64 inode,
                                                       struct vm_area_struct* vma, __u32 pods) {
  return (struct guard_promise){.inode = inode,
                                .vma = (__u64)vma,
                                .task = (__u64)task,
                                .mm = (__u64)BPF_CORE_READ(task, mm),
                                .nodes = nodes_for(task, vma),
                                .pods = pods,
                                .shared = !vma || is_shared(vma)};
}

__noinline int note_promise(__u64 mapper, __u64 inode, __u64 vma, __u32 pods) {
  struct task_struct* task = (struct task_struct*)mapper;
  struct guard_promise promise = promise_of(task, inode, (struct vm_area_struct*)vma, pods);
  const __u64 key = promise.shared ? inode : vma;
  struct guard_promise* known = bpf_map_lookup_elem(&guard_promises, &key);
  if (promise.shared && known && known->vma && known->pods == pods) {
    known->others |= known->vma == vma ? 0 : promise.nodes;
    return 0;
  }
  if (promise.shared) {
    // A promise that the host has made is none of the pods', even if one maps the file.
    struct cgroup_subsys_state* promiser = promiser_css((struct inode*)inode);
    if (!known && promiser && promiser != hugetlb_css(task) &&
        !pods_cgroup_above((__u64)BPF_CORE_READ(promiser, cgroup))) {
      return 0;
    }
    promise.taken = file_used_pages((struct inode*)inode);
  }
  const __u64 pages = pages_of_promise(&promise);
  if (!promise.shared) {
    promise.taken = pages_in_mapping((struct vm_area_struct*)vma, (struct inode*)inode) - pages;
  }
  if (pages > 0) {
    bpf_map_update_elem(&guard_promises, &key, &promise, BPF_ANY);
  }
  return 0;
}

// Finds the promises that are older than the guard.
SEC("iter/task_vma")
int guard_adopt(struct bpf_iter__task_vma* ctx) {
  __u64 addresses[2];
  bpf_probe_read_kernel(addresses, sizeof(addresses), &ctx->task);
  struct vm_area_struct* vma = (struct vm_area_struct*)addresses[1];
  if (vma && (BPF_CORE_READ(vma, vm_flags) & VM_HUGETLB)) {
    const __u32 pods = pods_cgroup_of(addresses[0]);
    if (pods) {
      note_promise(addresses[0], (__u64)BPF_CORE_READ(vma, vm_file, f_inode), (__u64)vma, pods);
    }
  }
  return 0;
}

// A file counts a page only once it is cleared, long after the ledger does.
SEC("fentry/alloc_hugetlb_folio")
int BPF_PROG(guard_page) {
  struct vm_area_struct* vma = (struct vm_area_struct*)argument(ctx, 0);
  // So that the ledger's account for this page is known to be a pod's.
  pods_cgroup_of(bpf_get_current_task());
  pods_cgroup_above(cgroup_for_account((__u64)current_cgroup()));
  struct inode* inode = BPF_CORE_READ(vma, vm_file, f_inode);
  const __u64 key = is_shared(vma) ? (__u64)inode : (__u64)vma;
  struct guard_promise* promise = bpf_map_lookup_elem(&guard_promises, &key);
  if (!promise) {
    return 0;
  }
  promise->taker = current_tid();
  const __u64 taken = __sync_fetch_and_add(&promise->taken, 1) + 1;
  if (promise->shared && taken >= file_covered_pages(inode)) {
    bpf_map_delete_elem(&guard_promises, &key);
  }
  return 0;
}

// A file is truncated, has a hole punched or is gone.
SEC("fexit/hugetlb_unreserve_pages")
int BPF_PROG(guard_truncate, void* file, long from, long to, __u64 freed) {
  struct inode* inode = (struct inode*)argument(ctx, 0);
  struct guard_promise* promise = bpf_map_lookup_elem(&guard_promises, &inode);
  if (promise && file_covered_pages(inode) == 0) {
    bpf_map_delete_elem(&guard_promises, &inode);
  } else if (promise) {
    __sync_fetch_and_sub(&promise->taken, freed < promise->taken ? freed : promise->taken);
  }
  return 0;
}

// Also called by fork, whose child gets no promise.
SEC("fentry/hugetlb_vm_op_open")
int BPF_PROG(guard_split) {
  struct vm_area_struct* vma = (struct vm_area_struct*)argument(ctx, 0);
  struct task_struct* task = current_task();
  const __u32 pods = pods_cgroup_of((__u64)task);
  if (pods && !is_shared(vma) && BPF_CORE_READ(vma, vm_mm) == BPF_CORE_READ(task, mm)) {
    struct inode* inode = BPF_CORE_READ(vma, vm_file, f_inode);
    struct guard_promise promise = promise_of(task, (__u64)inode, vma, pods);
    promise.taken = pages_in_mapping(vma, inode) - pages_of_promise(&promise);
    promise.split_off = true;
    bpf_map_update_elem(&guard_promises, &vma, &promise, BPF_ANY);
  }
  return 0;
}

// A file's promise outlives its mapping, and stays with the nodes that it had last.
SEC("fentry/hugetlb_vm_op_close")
int BPF_PROG(guard_unmap) {
  struct vm_area_struct* vma = (struct vm_area_struct*)argument(ctx, 0);
  bpf_map_delete_elem(&guard_promises, &vma);
  struct inode* inode = BPF_CORE_READ(vma, vm_file, f_inode);
  struct guard_promise* promise = bpf_map_lookup_elem(&guard_promises, &inode);
  if (promise && promise->vma == (__u64)vma) {
    promise->nodes = nodes_of_promise(promise);
    promise->task = 0;
    promise->vma = 0;
  }
  return 0;
}
