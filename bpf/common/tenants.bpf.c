#include "common/tenants.h"

#define SHARES 256
#define EVENTS_PER_SECOND 8

struct tenant_search {
  struct cgroup* cgroup;
  struct cgroup* namespace_root;
  struct cgroup* tenant;
};

static long stop_at_tenant(__u32 step, struct tenant_search* search) {
  struct cgroup* ancestor = ancestor_at(search->cgroup, (int)step + 1);
  search->tenant = ancestor;
  return ancestor == search->namespace_root || BPF_CORE_READ(ancestor, kn, iattr, ia_uid.val) != 0;
}

__noinline __u64 tenant_of(__u64 address) {
  struct cgroup* cgroup = (struct cgroup*)address;
  struct task_struct* task = current_task();
  struct tenant_search search = {
      .cgroup = cgroup,
      .namespace_root = BPF_CORE_READ(task, nsproxy, cgroup_ns, root_cset, dfl_cgrp),
      .tenant = cgroup};
  bpf_loop(BPF_CORE_READ(cgroup, level), stop_at_tenant, &search, 0);
  return (__u64)search.tenant;
}

__noinline __u64 cgroup_with_room(__u64 address, __u64 open, __u32 capacity, __u32 table) {
  if (open < capacity / 2) {
    return address;
  }
  if (open < capacity - capacity / 4) {
    return tenant_of(address);
  }
  note_table_full(table);
  struct cgroup* cgroup = (struct cgroup*)address;
  return BPF_CORE_READ(cgroup, level) > 1 ? (__u64)ancestor_at(cgroup, 1) : address;
}

// What the tenants with one hash have sent.
struct ring_share {
  __u32 second;
  __u32 events;
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, SHARES);
  __type(key, __u32);
  __type(value, struct ring_share);
} ring_shares SEC(".maps");

__noinline int may_send_event(void) {
  if (settings.for_trace || 2 * bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA) <
                                bpf_ringbuf_query(&events, BPF_RB_RING_SIZE)) {
    return true;
  }
  const __u32 index = hash_of(tenant_of((__u64)current_cgroup())) % SHARES;
  struct ring_share* share = bpf_map_lookup_elem(&ring_shares, &index);
  if (!share) {
    return false;
  }
  const __u32 second = bpf_ktime_get_ns() >> 30;
  if (share->second != second) {
    *share = (struct ring_share){.second = second};
  }
  return ++share->events <= EVENTS_PER_SECOND;
}
