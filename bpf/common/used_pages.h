// Walks a pool's list of used pages. No lock is held, so each step checks that it is still there.
#pragma once

#include "common/shared.h"

// The next used page, or 0 when `walk->status` says why there is none.
static __always_inline __u64 next_used_page(struct hw_census* walk) {
  const __u64 head = walk->hstate + OFFSET_OF(struct hstate, hugepage_activelist);
  const __u64 link = walk->next ?: read_word(head);
  if (link == head) {
    walk->status = HW_WALK_DONE;
    return 0;
  }
  struct page* page = CONTAINER_OF(link, struct page, lru);
  const __u64 after = read_word(link);
  // A freed page leads into a free list, and one that is being migrated into a list on a stack.
  const bool leads_to_page =
      (after > link ? after - link : link - after) % page_stride(walk->size) == 0;
  if (!page_is_used(page) || (after != head && !leads_to_page)) {
    walk->status = HW_WALK_DERAILED;
    return 0;
  }
  walk->next = after;
  return (__u64)page;
}
