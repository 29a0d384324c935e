// What one hook leaves for the next one that the same task passes. Userspace does not read it.
#pragma once

#include <linux/types.h>

// The page that a task has just taken. The hook that counts it is not told the mapping.
struct hw_new_page {
  __u64 address;  // 0 once the next hook has dealt with it
  __u32 tid;
  __u32 size;
  __u32 account;
  __u32 promiser;
  __u16 node;
  __u16 local_node;  // of the CPU that the task ran on
};

struct hw_task_note {
  __u32 served;    // the task's id, from the end of a hook until its twin has seen that
  __u32 faulting;  // the task's id, while a trace times its fault
  __u64 fault_began_ns;
  struct hw_new_page page;
};

// Tasks share a note if their ids are this far apart, so each part says whose it is. Storage of the
// task's own would be dearer, and is refused while a task that uses it is preempted.
enum { HW_TASK_NOTES = 1024 };
