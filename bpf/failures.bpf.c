#define TYPED_POINTERS
#include "failures.h"

#include "cgroups.h"
#include "placement.h"
#include "pools.h"
#include "promises.h"

#define DEEPEST_CGROUP 256

struct limit_walk {
  struct cgroup_subsys_state* css;
  __u64 counter_offset;
  __u64 base_pages;
  __u64 used;
  __u64 limit;
};

static long stop_at_limit(__u32 step, struct limit_walk* walk) {
  struct page_counter* counter = (struct page_counter*)((__u64)walk->css + walk->counter_offset);
  walk->used = READ_ELEMENT(counter, struct page_counter, usage, 0);
  walk->limit = BPF_CORE_READ(counter, max);
  if (walk->used + walk->base_pages > walk->limit) {
    return 1;
  }
  struct cgroup_subsys_state* css = walk->css;
  walk->css = BPF_CORE_READ(css, parent);
  return walk->css == NULL;
}

// Whether the counter at that offset in a controller's record refuses, in the current task's cgroup
// or in one of its ancestors.
__noinline int exceeds_limit(struct hw_refusal* refusal, __u64 controller, __u64 counter_offset) {
  if (!refusal) {
    return false;
  }
  // As a bare address, since a typed pointer takes no index that the verifier does not know.
  struct css_set* memberships = BPF_CORE_READ(CURRENT_TASK, cgroups);
  struct limit_walk walk = {.css = css_in(memberships, controller),
                            .counter_offset = counter_offset,
                            .base_pages = refusal->asked * refusal->size};
  bpf_loop(DEEPEST_CGROUP, stop_at_limit, &walk, 0);
  if (walk.used + walk.base_pages <= walk.limit) {
    return false;
  }
  struct cgroup_subsys_state* refuser = walk.css;
  refusal->bound_cgroup = name_cgroup((__u64)BPF_CORE_READ(refuser, cgroup));
  refusal->bound_limit = walk.limit << settings.base_page_shift;
  refusal->bound_used = walk.used << settings.base_page_shift;
  return true;
}

static __always_inline bool exceeds_hugetlb_limit(struct hw_refusal* refusal, __u64 pool,
                                                  bool on_mapping) {
  if (!HAS_CONTROLLER(hugetlb_cgrp_id)) {
    return false;
  }
  const __u64 counters = on_mapping ? OFFSET_OF(struct hugetlb_cgroup, rsvd_hugepage)
                                    : OFFSET_OF(struct hugetlb_cgroup, hugepage);
  refusal->bound_on_mapping = on_mapping;
  return exceeds_limit(refusal, CONTROLLER(hugetlb_cgrp_id),
                       counters + pool * bpf_core_type_size(struct page_counter));
}

static __always_inline enum hw_cause cause_of_no_memory(struct hw_refusal* refusal) {
  const bool limited =
      HAS_CONTROLLER(memory_cgrp_id) &&
      exceeds_limit(refusal, CONTROLLER(memory_cgrp_id), OFFSET_OF(struct mem_cgroup, memory));
  return limited ? HW_CAUSE_MEMORY_LIMIT : HW_CAUSE_UNKNOWN;
}

static __always_inline __u64 bytes_of(const struct hw_refusal* refusal, __u64 pages) {
  return pages * refusal->size << settings.base_page_shift;
}

static __always_inline bool exceeds_quota(struct hw_refusal* refusal, __u64 mount) {
  struct hugepage_subpool* quota = BPF_CORE_READ((struct hugetlbfs_sb_info*)mount, spool);
  const long limit = BPF_CORE_READ(quota, max_hpages);
  const long used = BPF_CORE_READ(quota, used_hpages);
  if (!quota || limit < 0 || used + (long)refusal->asked <= limit) {
    return false;
  }
  refusal->bound_limit = bytes_of(refusal, limit);
  refusal->bound_used = bytes_of(refusal, used);
  return true;
}

struct node_sum {
  __u64 counters;
  __u64 nodes;
  __u64 pages;
};

static long add_node(__u32 node, struct node_sum* sum) {
  if (sum->nodes & 1) {
    sum->pages += read_half_word(sum->counters + sizeof(__u32) * node);
  }
  sum->nodes >>= 1;
  return sum->nodes == 0;
}

// The free pages on a mask of nodes, promised ones included.
static __always_inline __u64 free_pages_on(__u64 hstate, __u64 nodes) {
  struct node_sum sum = {.counters = hstate + OFFSET_OF(struct hstate, free_huge_pages_node),
                         .nodes = nodes};
  bpf_loop(HW_MASK_NODES, add_node, &sum, 0);
  return sum.pages;
}

static __always_inline enum hw_cause cause_of_shortage(const struct hw_refusal* refusal,
                                                       bool had_promise) {
  const __u64 allowed = allowed_nodes(&refusal->placement);
  struct hstate* pool = (struct hstate*)refusal->hstate;
  const __s64 lacking = had_promise ? 0 : (__s64)refusal->asked - unpromised_pages(pool);
  const bool nodes_lack = free_pages_on(refusal->hstate, allowed) < refusal->asked;
  // mmap overcommits only for what the whole pool lacks, which may be too little for its nodes.
  if (nodes_lack && allowed != settings.nodes && lacking <= room_to_overcommit(pool)) {
    return HW_CAUSE_NODE_EXHAUSTED;
  }
  return nodes_lack || lacking > 0 ? HW_CAUSE_POOL_EXHAUSTED : HW_CAUSE_UNKNOWN;
}

// The kernel numbers its pools, and each cgroup has counters in that order.
static __always_inline __u64 pool_number(const struct hw_refusal* refusal) {
  return (refusal->hstate - state.first_hstate) / bpf_core_type_size(struct hstate);
}

__noinline int cause_of_no_promise(struct hw_refusal* refusal, __u64 mount) {
  if (!refusal) {
    return HW_CAUSE_UNKNOWN;
  }
  if (exceeds_hugetlb_limit(refusal, pool_number(refusal), true)) {
    return HW_CAUSE_CGROUP_LIMIT;
  }
  return exceeds_quota(refusal, mount) ? HW_CAUSE_MOUNT_QUOTA : cause_of_shortage(refusal, false);
}

__noinline int cause_of_no_page(struct hw_refusal* refusal, __u64 mount) {
  if (!refusal) {
    return HW_CAUSE_UNKNOWN;
  }
  const __u64 pool = pool_number(refusal);
  if (!refusal->had_promise && exceeds_quota(refusal, mount)) {
    return HW_CAUSE_MOUNT_QUOTA;
  }
  if ((!refusal->had_promise && exceeds_hugetlb_limit(refusal, pool, true)) ||
      exceeds_hugetlb_limit(refusal, pool, false)) {
    return HW_CAUSE_CGROUP_LIMIT;
  }
  return cause_of_shortage(refusal, refusal->had_promise);
}

static __always_inline struct hw_refusal refusal_of(struct inode* inode,
                                                    struct vm_area_struct* vma) {
  return (struct hw_refusal){.hstate = (__u64)pool_of(inode),
                             .asked = 1,
                             .placement = placement_of(CURRENT_TASK, vma),
                             .size = size_of_file(inode)};
}

__noinline void describe_page(struct hw_refusal* refusal, struct vm_area_struct* vma) {
  *refusal = refusal_of(vma->vm_file->f_inode, vma);
}

__noinline bool explain_verdict(struct hw_refusal* refusal, struct vm_area_struct* vma,
                                __u64 address, __u32 verdict) {
  const __u64 index = page_index(vma, address, refusal->size);
  const __u64 length = vma->vm_file->f_inode->i_size;
  if (verdict & VM_FAULT_POISON) {
    refusal->cause = HW_CAUSE_HARDWARE_POISON;
  } else if (verdict & VM_FAULT_OOM) {
    refusal->cause = cause_of_no_memory(refusal);
  } else if (!is_shared(vma) && (__u64)BPF_CORE_READ(vma, vm_private_data) & HPAGE_RESV_UNMAPPED) {
    // The parent could get no copy either, and took the page away from its child.
    refusal->cause = HW_CAUSE_COPY_ON_WRITE;
  } else if (bytes_of(refusal, index + 1) > length) {
    refusal->cause = HW_CAUSE_PAST_END_OF_FILE;
    refusal->bound_limit = length;
    refusal->bound_used = bytes_of(refusal, index);
  } else {
    // Under userfaultfd the kernel takes no page for a fault: it asks the process for one.
    return vma->vm_flags & VM_UFFD_MISSING;
  }
  return true;
}

__noinline void explain_allocation(struct hw_refusal* refusal, struct vm_area_struct* vma,
                                   __u64 address, bool out_of_memory) {
  if (out_of_memory) {
    refusal->cause = cause_of_no_memory(refusal);
    return;
  }
  struct inode* inode = vma->vm_file->f_inode;
  const __u64 index = page_index(vma, address, refusal->size);
  refusal->had_promise = is_shared(vma)
                             ? pages_in_regions((__u64)file_resv_map(inode), index, index + 1)
                             : private_promised_pages(vma, index, index + 1);
  refusal->cause = cause_of_no_page(refusal, (__u64)mount_of(inode));
  // A private mapping comes with a promise, so one that has none was inherited through fork.
  if (refusal->cause == HW_CAUSE_POOL_EXHAUSTED && !refusal->had_promise &&
      !(vma->vm_flags & (VM_MAYSHARE | VM_NORESERVE))) {
    refusal->cause = HW_CAUSE_COPY_ON_WRITE;
  }
}

__noinline int refuse_promise(struct inode* inode, __u64 from, __u64 to, __u64 flags,
                              __u32 operation) {
  struct hw_refusal refusal = refusal_of(inode, NULL);
  refusal.operation = operation;
  refusal.outcome = HW_GOT_ENOMEM;
  refusal.asked = to - from;
  if (flags & VM_MAYSHARE) {
    refusal.asked -= pages_in_regions((__u64)file_resv_map(inode), from, to);
  }
  refusal.cause = cause_of_no_promise(&refusal, (__u64)mount_of(inode));
  return report_failure(&refusal);
}
