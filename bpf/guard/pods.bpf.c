// Who is a pod, and whose turn it is.
#include "guard/guard.h"

// A few tenths of a second, where a turn takes a fraction of a millisecond.
#define MOST_SPINS (1 << 23)

struct ancestry {
  struct cgroup* cgroup;
  struct hw_guard_settings groups;
  int level;
  __u32 pods;
};

// The nearest group counts, so a reserved cgroup among the pods is no pod.
static long stop_at_group(__u32 step, struct ancestry* walk) {
  const __u32 id = cgroup_id(ancestor_at(walk->cgroup, walk->level - (int)step));
  if (id == walk->groups.system || id == walk->groups.kube) {
    return 1;
  }
  walk->pods = id == walk->groups.pods ? id : 0;
  return walk->pods != 0;
}

__noinline __u32 pods_cgroup_above(__u64 address) {
  const struct hw_guard_settings* groups = single_value(&guard_settings);
  if (!groups || !groups->pods) {
    return 0;
  }
  struct cgroup* cgroup = (struct cgroup*)address;
  const __u32 id = cgroup_id(cgroup);
  if (is_known_pod(id, groups->pods)) {
    return groups->pods;
  }
  struct ancestry walk = {.cgroup = cgroup, .groups = *groups};
  walk.level = BPF_CORE_READ(cgroup, level);
  bpf_loop(walk.level, stop_at_group, &walk, 0);
  if (walk.pods) {
    bpf_map_update_elem(&guard_pods, &id, &walk.pods, BPF_ANY);
  }
  return walk.pods;
}

// BPF's own spin locks allow no helper calls while they are held.
static long try_turn(__u32 step, __u64* taken) {
  struct hw_guard_state* guard = single_value(&guard_state);
  if (guard && !*(volatile __u64*)&guard->locked &&
      __sync_val_compare_and_swap(&guard->locked, 0, 1) == 0) {
    *taken = true;
    return 1;
  }
  return 0;
}

__noinline int take_turn(void) {
  __u64 taken = false;
  bpf_loop(MOST_SPINS, try_turn, &taken, 0);
  return (int)taken;
}

__noinline int end_turn(void) {
  struct hw_guard_state* guard = single_value(&guard_state);
  if (guard) {
    __sync_lock_test_and_set(&guard->locked, 0);
  }
  return 0;
}
