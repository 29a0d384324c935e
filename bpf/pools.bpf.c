// Finds the kernel's pools, and reports each attempt to resize one.
#include "pools.h"

SEC("syscall")
int find_pool(struct hw_pool_query* query) {
  query->hstate = (__u64)pool_of(inode_of_descriptor(query->fd));
  return 0;
}

// A write that gets fewer pages than it asked for succeeds, and the kernel forgets the wish.
SEC("fexit")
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
