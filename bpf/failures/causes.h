// The kernel gives one error for many causes. Right after a refusal, these functions repeat its
// checks in its order, and find the first that fails. Each returns an hw_cause, and fills in the
// bound that refused.
#pragma once

#include "common/shared.h"

// `mount` is the address of the file's hugetlbfs_sb_info.
int cause_of_no_promise(struct hw_refusal* refusal, __u64 mount);
int cause_of_no_page(struct hw_refusal* refusal, __u64 mount);
int cause_of_no_memory(struct hw_refusal* refusal);

static __always_inline __u64 bytes_of(const struct hw_refusal* refusal, __u64 pages) {
  return pages * refusal->size << settings.base_page_shift;
}
