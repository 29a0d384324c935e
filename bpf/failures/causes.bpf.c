#include "failures/causes.h"

#include "common/cgroups.h"
#include "common/placement.h"
#include "common/pools.h"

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

// Whether the counter at that offset refuses the request, in `css` or in one of its ancestors.
__noinline int exceeds_limit(struct hw_refusal* refusal, __u64 css, __u64 counter_offset) {
  if (!refusal || !css) {
    return false;
  }
  struct limit_walk walk = {.css = (struct cgroup_subsys_state*)css,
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
  refusal->bound_on_mapping = on_mapping;
  return exceeds_limit(refusal, (__u64)hugetlb_css(current_task()),
                       hugetlb_counter_offset(pool, on_mapping));
}

// Inline for this file, because calls may be nested only eight deep.
static __always_inline int memory_cause(struct hw_refusal* refusal) {
  return exceeds_limit(refusal, (__u64)memory_css(current_task()), memory_counter_offset())
             ? HW_CAUSE_MEMORY_LIMIT
             : HW_CAUSE_UNKNOWN;
}

__noinline int cause_of_no_memory(struct hw_refusal* refusal) { return memory_cause(refusal); }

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
  const int cause = cause_of_shortage(refusal, refusal->had_promise);
  // Some kernels ask the memory controller last, and return the same error if that refuses.
  return cause == HW_CAUSE_UNKNOWN ? memory_cause(refusal) : cause;
}
