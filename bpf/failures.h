// The kernel gives one error for many causes. These repeat its checks, in its order, right after
// it has refused, and find the first that fails.
#pragma once

#include "incidents.h"

// `flags` are the mapping's; shmget has none.
__hidden int refuse_promise(struct inode* inode, __u64 from, __u64 to, __u64 flags,
                            __u32 operation);

// A refused page is described, then explained, then reported.

__hidden void describe_page(struct hw_refusal* refusal, struct vm_area_struct* vma);

// Returns true, with any cause that it knows, if no free page would have saved the fault.
__hidden bool explain_verdict(struct hw_refusal* refusal, struct vm_area_struct* vma, __u64 address,
                              __u32 verdict);

__hidden void explain_allocation(struct hw_refusal* refusal, struct vm_area_struct* vma,
                                 __u64 address, bool out_of_memory);

static __always_inline void report_fault(struct hw_refusal* refusal, __u32 flags, __u32 verdict) {
  refusal->operation = HW_OP_FAULT;
  refusal->syscall = current_syscall();
  if (!(flags & FAULT_FLAG_USER)) {
    refusal->outcome = HW_GOT_BY_SYSCALL;
  } else {
    refusal->outcome = verdict & VM_FAULT_OOM ? HW_GOT_NOTHING : HW_GOT_SIGBUS;
  }
  report_failure(refusal);
}

// Only fallocate hands the allocator a mapping without addresses.
static __always_inline bool is_fallocate(struct vm_area_struct* vma) { return vma->vm_end == 0; }

static __always_inline void report_fallocate(struct hw_refusal* refusal, long error) {
  refusal->operation = HW_OP_FALLOCATE;
  refusal->outcome = error == -ENOMEM ? HW_GOT_ENOMEM : HW_GOT_ENOSPC;
  report_failure(refusal);
}
