#include "common/shared.h"

#include "common/task_notes.h"

// The helpers that read kernel memory are only open to programs with a GPL-compatible licence.
char LICENSE[] SEC("license") = "Dual BSD/GPL";

const volatile struct hw_settings settings;
struct hw_state state;
struct hw_task_note task_notes[HW_TASK_NOTES];
