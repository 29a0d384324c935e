// What to do about each kind of refusal: find its cause, count it and report it. The agent's hooks
// and those of `hugeward trace` both call these, in the task that was refused.
#pragma once

#include "common/shared.h"

// hugetlb_reserve_pages has failed. `flags` are those of the mapping; shmget has none.
int refused_promise(__u64 inode, __u64 from, __u64 to, __u64 flags, __u32 has_mapping);

// hugetlb_fault has returned `verdict`, which is one of VM_FAULT_REFUSED.
int refused_fault(__u64 vma, __u64 address, __u32 flags, __u32 verdict);

// The allocator has returned `error`. For a fault this does nothing, as its verdict is yet to come.
int refused_allocation(__u64 vma, __u64 address, long error);
