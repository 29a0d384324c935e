// Counts failures and spills, and sends the first of each run of repeats.
#pragma once

#include "common/shared.h"

// For the current task. Adds the state of the pool to the facts that it is given.
int report_failure(const struct hw_refusal* refusal);

// Only a spill from a node that was `asked` for is an incident; the others are just counted.
int report_spill(__u32 size, __u32 wanted, __u32 landed, __u32 asked);
