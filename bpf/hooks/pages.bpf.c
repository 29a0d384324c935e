// The hooks that every page passes. They are what hugeward costs a workload, so there are as
// few as can be, and they read typed pointers directly instead of through a helper.
#include "common/placement.h"
#include "common/promises.h"
#include "failures/incidents.h"
#include "failures/refusals.h"
#include "ledger/ledger.h"

__noinline int note_if_spilled(__u64 vma, __u32 size, __u32 landed) {
  const struct spill spill = spill_of((struct vm_area_struct*)vma, landed);
  if (spill.happened) {
    report_spill(size, spill.wanted, landed, spill.asked);
  }
  return 0;
}

static __always_inline bool may_have_spilled(struct vm_area_struct* vma, __u32 node) {
  if (!has_policies()) {
    return false;
  }
  struct mempolicy* policy = vma->vm_policy ?: bpf_get_current_task_btf()->mempolicy;
  if (!policy) {
    return node != bpf_get_numa_node_id();
  }
  return policy->mode == MPOL_LOCAL || !(policy->nodes.bits[0] >> (node % 64) & 1);
}

// Only a file that has several mappings can have been promised to somebody else.
static __always_inline __u32 promiser_of(struct vm_area_struct* vma, struct inode* inode) {
  if (!(vma->vm_flags & VM_MAYSHARE)) {
    return 0;
  }
  struct rb_node* mappings = inode->i_mapping->i_mmap.rb_root.rb_node;
  if (!mappings || (!mappings->rb_left && !mappings->rb_right)) {
    return 0;
  }
  struct task_struct* task = current_task();
  return other_promiser((__u64)BPF_CORE_READ(vma, vm_file, f_inode), (__u64)hugetlb_css(task));
}

SEC("fexit/alloc_hugetlb_folio")
int BPF_PROG(page_taken, struct vm_area_struct* vma, __u64 address) {
  __u64 page;
  bpf_get_func_ret(ctx, &page);
  if (page >= (__u64)-MAX_ERRNO) {
    refused_allocation(argument(ctx, 0), address, (long)page);
    return 0;
  }
  struct inode* inode = vma->vm_file->f_inode;
  const __u32 size = size_of_shift(inode->i_blkbits);
  const __u32 node = node_in_flags(flags_of_new_page(ctx));
  const __u64 owner = make_owner(current_cgroup_id(), promiser_of(vma, inode));
  __u32 number = account_number(owner, size, node, 0);
  if (!is_account_of(account_at(number), owner, size, node)) {
    number = search_for_account(owner, size, node, (__u64)current_cgroup());
  }

  __u32* slot = find_slot(page, size, true);
  if (slot && *slot) {
    strike_page(slot);
  }
  struct hw_account* account = enter_page(slot, number);
  if (account) {
    __sync_fetch_and_add(&account->taken, 1);
  }
  if (may_have_spilled(vma, node)) {
    note_if_spilled(argument(ctx, 0), size, node);
  }
  announce(HW_PAGES_CHANGED);
  return 0;
}

// Also called for pages that nobody took, such as those that join the pool.
SEC("fentry/hugetlb_cgroup_uncharge_folio")
int BPF_PROG(page_freed, int pool, __u64 size) {
  __u32* slot = find_slot(argument(ctx, 2), size, false);
  if (slot) {
    strike_page(slot);
  }
  announce(HW_PAGES_CHANGED);
  return 0;
}

// No charge goes with a migration. The old page is freed afterwards, and is in the ledger no more.
SEC("fentry/hugetlb_cgroup_migrate")
int BPF_PROG(page_migrated) {
  const __u64 from = argument(ctx, 0);
  const __u64 to = argument(ctx, 1);
  const __u32 size = size_of_page(from);
  __u32* slot = find_slot(from, size, false);
  const struct hw_account* old = slot ? strike_page(slot) : NULL;
  if (old) {
    const __u32 number = search_for_account(old->owner, size, node_in_flags(read_word(to)), 0);
    enter_page(find_slot(to, size, true), number);
  }
  announce(HW_PAGES_CHANGED);
  return 0;
}

SEC("fexit/hugetlb_fault")
int BPF_PROG(fault_ended, void* mm, void* vma, __u64 address, __u32 flags, __u32 verdict) {
  if (verdict & VM_FAULT_REFUSED) {
    refused_fault(argument(ctx, 1), address, flags, verdict);
  }
  return 0;
}
