// A spill is a page from another NUMA node than the task wanted.
#pragma once

#include "common/task_notes.h"

// Counts or traces the current task's new page if it has spilled, and marks it as dealt with.
// `vma` may be 0.
int judge_new_page(__u64 vma);
