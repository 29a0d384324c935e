// Keeps any one user or pod from filling a table, or the ring, at the cost of the others.
//
// A tenant is the top of a subtree in which somebody other than the machine's root can make
// cgroups: the highest cgroup that another user owns, or the root of a cgroup namespace. Any other
// cgroup is its own tenant.
#pragma once

#include "common/cgroups.h"

// The cgroup under which to open a new entry in a table that has `open` of `capacity`. While half
// is free, that is the one at `address`. Then it is its tenant, and at last its branch's top.
__u64 cgroup_with_room(__u64 address, __u64 open, __u32 capacity, __u32 table);

// Whether the current task may send an event. Once the ring is half full, each tenant gets only a
// few in a second.
int may_send_event(void);

static __always_inline void note_table_full(enum hw_table table) {
  __sync_fetch_and_or(&state.full_tables, table);
}

static __always_inline bool send_event(void* event, __u64 length) {
  if (may_send_event() && bpf_ringbuf_output(&events, event, length, 0) == 0) {
    return true;
  }
  count_lost_event();
  return false;
}
