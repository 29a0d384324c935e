// The ways to be refused a page other than a fault, mmap or a promise for shmget. The agent and
// `hugeward trace` both attach these.
#include "failures/refusals.h"

#include <linux/magic.h>

#include "failures/spills.h"

static __always_inline __u64 inode_of_file(__u64 file) {
  return (__u64)BPF_CORE_READ((struct file*)file, f_inode);
}

static __always_inline void fallocate_ended_handler(__u64* ctx, __u32 tid) {
  const long result = (long)result_of(ctx);
  if (result < 0) {
    refused_fallocate(inode_of_file(argument(ctx, 0)), result);
  }
}

HOOK_WITH_TWIN("fexit/hugetlbfs_fallocate", fallocate_ended)

static __always_inline void copy_ended_handler(__u64* ctx, __u32 tid) {
  const int result = (int)result_of(ctx);
  const __u64 vma = argument(ctx, copy_argument(1));
  judge_new_page(vma);
  if (result < 0) {
    refused_copy(vma, argument(ctx, copy_argument(2)), argument(ctx, copy_argument(0)), result);
  }
}

HOOK_WITH_TWIN("fexit/hugetlb_mfill_atomic_pte", copy_ended)

SEC("fexit/memfd_alloc_folio")
int BPF_PROG(driver_request_ended, struct file* file, __u64 base_page) {
  const __u64 result = result_of(ctx);
  if (result >= (__u64)-MAX_ERRNO && file->f_inode->i_sb->s_magic == HUGETLBFS_MAGIC) {
    refused_driver(inode_of_file(argument(ctx, 0)), base_page, (long)result);
  }
  return 0;
}

SEC("fexit/copy_hugetlb_page_range")
int BPF_PROG(fork_copy_ended) {
  const int result = (int)result_of(ctx);
  judge_new_page(argument(ctx, 2));
  if (result < 0) {
    refused_fork(argument(ctx, 3), result);
  }
  return 0;
}

SEC("fexit/newseg")
int BPF_PROG(segment_made) {
  const int result = (int)result_of(ctx);
  if (result < 0) {
    refused_segment(argument(ctx, 0), argument(ctx, 1), result);
  }
  return 0;
}
