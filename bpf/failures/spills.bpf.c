#include "failures/spills.h"

#include "common/placement.h"
#include "failures/incidents.h"
#include "trace/events.h"

__noinline int judge_new_page(__u64 vma) {
  struct hw_new_page* page = new_page_of(current_tid());
  if (!page) {
    return 0;
  }
  page->address = 0;
  const __u32 landed = page->node;
  const __u32 local = page->local_node;
  struct mempolicy* policy = policy_for(current_task(), (struct vm_area_struct*)vma);
  const int mode = policy_mode(policy);
  const bool asked = mode == MPOL_PREFERRED || mode == MPOL_PREFERRED_MANY;
  // A task that interleaves or is bound wants no node in particular.
  if (landed >= HW_MASK_NODES || (!asked && mode != MPOL_DEFAULT && mode != MPOL_LOCAL)) {
    return 0;
  }
  __u64 wanted = asked ? policy_nodes(policy) : (__u64)(local < HW_MASK_NODES) << (local % 64);
  wanted &= cpuset_nodes(current_task()) & settings.nodes;
  if (!wanted || (wanted >> landed & 1)) {
    return 0;
  }
  const __u32 first = __builtin_ctzll(wanted);
  return settings.for_trace ? trace_spill(page->size, first, landed, asked)
                            : report_spill(page->size, first, landed, asked);
}
