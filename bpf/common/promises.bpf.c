#include "common/promises.h"

#include "common/cgroups.h"

#define MOST_REGIONS (1 << 20)

struct region_walk {
  __u64 head;
  __u64 link;
  __u64 from;
  __u64 to;
  __u64 pages;
  __u64 restarted_from;
};

static long add_region(__u32 step, struct region_walk* walk) {
  walk->link = read_word(walk->link);
  if (walk->link == walk->head) {
    return 1;
  }
  struct file_region* region = CONTAINER_OF(walk->link, struct file_region, link);
  __u64 from = BPF_CORE_READ(region, from);
  __u64 to = BPF_CORE_READ(region, to);
  // No lock is held, and no region is empty: the last one was merged into its neighbour. A list
  // that gets the walk no further is gone for good.
  if (from >= to) {
    const bool stuck = walk->restarted_from == walk->from;
    walk->restarted_from = walk->from;
    walk->link = walk->head;
    return stuck;
  }
  if (from >= walk->to) {
    return 1;
  }
  from = from > walk->from ? from : walk->from;
  to = to < walk->to ? to : walk->to;
  if (from < to) {
    walk->pages += to - from;
    walk->from = to;
  }
  return 0;
}

__noinline __u64 pages_in_regions(__u64 resv_map, __u64 from, __u64 to) {
  const __u64 head = resv_map + OFFSET_OF(struct resv_map, regions);
  struct region_walk walk = {
      .head = head, .link = head, .from = from, .to = to, .restarted_from = to};
  if (resv_map) {
    bpf_loop(MOST_REGIONS, add_region, &walk, 0);
  }
  return walk.pages;
}

__noinline __u32 other_promiser(__u64 inode, __u64 css) {
  struct cgroup_subsys_state* promiser = promiser_css((struct inode*)inode);
  return promiser && (__u64)promiser != css ? name_cgroup((__u64)BPF_CORE_READ(promiser, cgroup))
                                            : 0;
}
