// Which events `hugeward trace` was asked for. The others never leave the kernel.
#pragma once

#include "common/cgroups.h"
#include "common/placement.h"
#include "hugeward/trace.h"

struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, struct hw_traced_task);
} traced_tasks SEC(".maps") __weak;

static __always_inline __u64 node_bit(int node) {
  return node >= 0 && node < HW_MASK_NODES ? 1ULL << node : 0;
}

// Whether the current task has a chosen pid, cgroup and descent.
int is_chosen_task(void);

// Whether the current task passes the filter for pages of this size.
static __always_inline bool traces_task(__u32 size) {
  return (settings.trace.sizes & size) && state.tracing &&
         (!settings.trace.tasks || is_chosen_task());
}

static __always_inline bool traces_kind(enum hw_trace_kind kind) {
  return settings.trace.kinds >> kind & 1;
}

// An event without a node is wanted only if no nodes were chosen.
static __always_inline bool traces_all_nodes(void) { return settings.trace.nodes == ~0ULL; }

static __always_inline bool traces_nodes(__u64 nodes) { return settings.trace.nodes & nodes; }

// A mapping or a failure concerns every NUMA node that the task may use.
static __always_inline bool traces_placement(const struct hw_placement* placement) {
  return traces_all_nodes() || traces_nodes(allowed_nodes(placement));
}

static __always_inline bool traces_refusal(const struct hw_refusal* refusal) {
  return traces_kind(HW_TRACE_FAILURE) && traces_placement(&refusal->placement) &&
         traces_task(refusal->size);
}
