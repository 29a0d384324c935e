// Finds a task's note, and builds twin hooks on it.
#pragma once

#include "common/shared.h"
#include "hugeward/task_notes.h"

extern struct hw_task_note task_notes[HW_TASK_NOTES];

static __always_inline __u32 current_tid(void) { return bpf_get_current_pid_tgid(); }

static __always_inline struct hw_task_note* note_of(__u32 tid) {
  return &task_notes[tid % HW_TASK_NOTES];
}

// Null unless the task has taken a page that no hook has dealt with yet.
static __always_inline struct hw_new_page* new_page_of(__u32 tid) {
  struct hw_new_page* page = &note_of(tid)->page;
  return page->tid == tid && page->address ? page : NULL;
}

// A preemptible kernel skips a hook while another task is preempted inside that hook on the same
// CPU. So a hook that must not be missed has a twin, which runs right after it and does the work if
// the first has not. This defines both around `name##_handler(ctx, tid)`.
#define HOOK_WITH_TWIN(section, name)                   \
  SEC(section)                                          \
  int name(__u64* ctx) {                                \
    const __u32 tid = current_tid();                    \
    name##_handler(ctx, tid);                           \
    note_of(tid)->served = tid;                         \
    return 0;                                           \
  }                                                     \
  SEC(section)                                          \
  int name##_twin(__u64* ctx) {                         \
    const __u32 tid = current_tid();                    \
    struct hw_task_note* note = note_of(tid);           \
    if (note->served == tid) {                          \
      note->served = 0;                                 \
    } else {                                            \
      __sync_fetch_and_add(&state.covered_by_twins, 1); \
      name##_handler(ctx, tid);                         \
    }                                                   \
    return 0;                                           \
  }
