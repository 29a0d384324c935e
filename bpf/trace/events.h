// Sends the events of `hugeward trace`, other than failures.
#pragma once

#include "trace/filter.h"

// The summary comes from these, so it is right even where events are lost.
extern struct hw_trace_counts counts;

static __always_inline struct hw_trace_event page_event(enum hw_trace_kind kind, __u32 size,
                                                        int node) {
  return (struct hw_trace_event){
      .what = kind, .pages = 1, .size = size, .node = node, .origin = HW_NO_NODE};
}

// Adds who and when, counts the event and sends it.
int send_traced(struct hw_trace_event* event);

// Sends the event if one of its NUMA nodes passes the filter, and returns whether it did.
static __always_inline bool trace_page(struct hw_trace_event* event) {
  return (traces_all_nodes() || traces_nodes(node_bit(event->node) | node_bit(event->origin))) &&
         send_traced(event);
}

int trace_spill(__u32 size, __u32 wanted, __u32 landed, __u32 asked);
