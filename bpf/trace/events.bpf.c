#include "trace/events.h"

#include "common/tenants.h"

_Static_assert((HW_TRACE_SLOTS & (HW_TRACE_SLOTS - 1)) == 0, "no power of two");

struct hw_trace_counts counts;

__noinline int send_traced(struct hw_trace_event* event) {
  if (!event) {
    return false;
  }
  __sync_fetch_and_add(&counts.events[event->what % HW_TRACE_SLOTS], 1);
  read_current_comm(&event->comm);
  event->kind = HW_EVENT_TRACE;
  event->time_ns = bpf_ktime_get_ns();
  event->pid = current_pid();
  event->cgroup = name_cgroup((__u64)current_cgroup());
  send_event(event, sizeof(*event));
  return true;
}

__noinline int trace_spill(__u32 size, __u32 wanted, __u32 landed, __u32 asked) {
  if (!traces_kind(HW_TRACE_SPILL)) {
    return 0;
  }
  struct hw_trace_event event = page_event(HW_TRACE_SPILL, size, (int)landed);
  event.origin = (__s16)wanted;
  event.asked = asked;
  return trace_page(&event);
}
