// The same hooks for a trace without filters. Code that the verifier must find dead still costs it
// time, so here the compiler drops it.
#define FILTER ((struct hw_trace_filter)HW_NO_FILTER)
#include "trace.bpf.c"
