// Reports how each process that was refused has ended.
#include "hooks/exits.h"

#include "common/tenants.h"

// By pid. A value is all zeros while its process runs. If the ring has no room for the event, it
// stays here for userspace to collect.
SPARSE_MAP(exits, __u32, struct hw_exit_event, 8192);

__noinline int follow_to_exit(void) {
  const __u32 pid = current_pid();
  const struct hw_exit_event running = {};
  if (!settings.for_trace && !find_or_add(&exits, &pid, &running)) {
    note_table_full(HW_TABLE_EXITS);
    count_lost_event();
  }
  return 0;
}

SEC("raw_tp/sched_process_exit")
int BPF_PROG(process_ended) {
  struct task_struct* task = bpf_get_current_task_btf();
  const __u32 pid = current_pid();
  if (task->signal->live.counter != 0) {
    return 0;
  }
  struct hw_exit_event* event = bpf_map_lookup_elem(&exits, &pid);
  if (!event) {
    return 0;
  }
  // The last thread may be one that was leaving anyway when another was killed.
  event->status = task->signal->group_exit_code ?: task->exit_code;
  event->oom_killed = BPF_CORE_READ(task, signal, oom_mm) != NULL;
  event->time_ns = bpf_ktime_get_ns();
  event->pid = pid;
  __sync_lock_test_and_set(&event->kind, HW_EVENT_EXIT);
  if (send_event(event, sizeof(*event))) {
    bpf_map_delete_elem(&exits, &pid);
  }
  return 0;
}
