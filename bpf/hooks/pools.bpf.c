// Reports each attempt to resize a pool.
#include "common/pools.h"
#include "common/tenants.h"

// A write that gets fewer pages than it asked for succeeds, and the kernel forgets the wish.
SEC("fexit/__nr_hugepages_store_common")
int BPF_PROG(pool_resized, __u64 by_policy, struct hstate* pool, int node, __u64 asked,
             __u64 length, long result) {
  if (result < 0) {
    return 0;
  }
  const __u64 by_node = argument(ctx, 1) + OFFSET_OF(struct hstate, nr_huge_pages_node);
  struct hw_resize_event event = {
      .kind = HW_EVENT_RESIZE,
      .asked = asked,
      .got = node < 0 ? pool->nr_huge_pages : read_half_word(by_node + sizeof(__u32) * node),
      .size = 1U << pool->order,
      .node = node};
  send_event(&event, sizeof(event));
  return 0;
}
