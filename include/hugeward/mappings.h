// What the mappings iterator writes for each hugetlb mapping.
#pragma once

#include "hugeward/events.h"

struct hw_mapping {
  __u64 inode;      // its address, which tells files apart as long as they are mapped
  __u64 address;    // of the kernel's record of the mapping
  __u64 anon_vma;   // what its private pages point to, once it has any
  __u64 anon_root;  // the same for all its copies through fork
  __u64 number;     // the inode's, which tells a file from an earlier one at that address
  __u64 first;      // of its pages, counted within the file
  __u64 pages;
  __u64 promised;  // for a shared mapping, the whole file's
  __u64 covered;   // for a shared mapping, how many of its pages are used or promised
  __u64 file_used;
  struct hw_placement placement;
  __u32 pid;
  __u32 cgroup;
  __u32 size;
  __u8 shared;
  __u8 confined;    // `placement` leaves out some NUMA node
  __u8 opener;      // the process opened the file itself: it was not inherited or passed on
  __u8 foreign;     // the promise is charged to another cgroup than the process's
  __u8 for_copies;  // a private, read-only view of pages that exist, which needs none of its own
  char comm[HW_COMM_SIZE];
};
