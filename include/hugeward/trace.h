// What `hugeward trace` tells its programs, and what they tell it.
#pragma once

#include "hugeward/events.h"

// In the order of TraceKind. Failures come as hw_failure_event, and are counted in the tallies.
enum hw_trace_kind {
  HW_TRACE_MAPPING,
  HW_TRACE_FAULT,
  HW_TRACE_CHARGE,
  HW_TRACE_FREE,
  HW_TRACE_SPILL,
  HW_TRACE_MIGRATION,
  HW_TRACE_FAILURE,
  HW_TRACE_KINDS,
  HW_TRACE_SLOTS,  // a power of two, so that the verifier can bound a remainder
};

enum hw_task_choice { HW_BY_PID = 1, HW_BY_CGROUP = 2, HW_BY_DESCENT = 4 };

struct hw_trace_filter {
  __u64 nodes;  // a mask
  __u64 sizes;  // the sum of the sizes, each of which is a power of two
  __u32 kinds;  // a mask
  __u32 tasks;  // hw_task_choice bits
};

enum { HW_NO_NODE = -1, HW_LATENCY_BUCKETS = 32, HW_MOST_TRACED = 1024 };

// Kept with each task, and gone with it.
struct hw_traced_task {
  __u32 followed;  // it descends from the traced command
};

struct hw_trace_counts {
  __u64 events[HW_TRACE_SLOTS];      // by kind
  __u64 faults[HW_LATENCY_BUCKETS];  // bucket n has those under 2^(n+1) microseconds
};

struct hw_trace_event {
  __u64 kind;  // HW_EVENT_TRACE
  __u64 time_ns;
  __u64 latency_ns;
  __u64 pages;
  __u32 pid;
  __u32 cgroup;
  __u32 size;
  __s32 syscall;  // that made a mapping
  __s16 node;     // where the page is
  __s16 origin;   // the node that a spill wanted, or that a migration left
  __u8 what;      // hw_trace_kind
  __u8 shared;
  __u8 no_promise;
  __u8 asked;  // a policy named the node that a spill wanted
  char comm[HW_COMM_SIZE];
};
