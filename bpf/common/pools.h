// The kernel's counters for one page size.
#pragma once

#include "common/shared.h"

static __always_inline struct hstate* pool_of(struct inode* inode) {
  return BPF_CORE_READ(mount_of(inode), hstate);
}

// For programs that hugeward runs itself, on a descriptor of its own.
static __always_inline struct inode* inode_of_descriptor(__u64 fd) {
  struct task_struct* task = current_task();
  const __u64 table = (__u64)BPF_CORE_READ(task, files, fdt, fd);
  struct file* file = (struct file*)read_word(table + sizeof(void*) * fd);
  return BPF_CORE_READ(file, f_inode);
}

// Some kernels count below zero while pages stay pinned after their munmap.
static __always_inline __s64 promised_pages(struct hstate* pool) {
  const __s64 promised = (__s64)BPF_CORE_READ(pool, resv_huge_pages);
  return promised > 0 ? promised : 0;
}

static __always_inline __s64 unpromised_pages(struct hstate* pool) {
  return (__s64)BPF_CORE_READ(pool, free_huge_pages) - promised_pages(pool);
}

static __always_inline __s64 room_to_overcommit(struct hstate* pool) {
  const __u64 most = BPF_CORE_READ(pool, nr_overcommit_huge_pages);
  // "Unlimited" is commonly written as 2^64 - 1.
  const __s64 room = (most >> 40 ? 1ULL << 40 : most) - BPF_CORE_READ(pool, surplus_huge_pages);
  return room > 0 ? room : 0;
}
