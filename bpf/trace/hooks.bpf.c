// The hooks of `hugeward trace`. Unlike the agent's they send an event for every page.
#include "common/promises.h"
#include "failures/refusals.h"
#include "failures/spills.h"
#include "trace/events.h"

static __always_inline __u32 latency_bucket(__u64 nanoseconds) {
  __u64 smeared = nanoseconds / 1000 >> 1;
  for (int shift = 1; shift < 64; shift *= 2) {
    smeared |= smeared >> shift;
  }
  const __u32 bucket = __builtin_popcountll(smeared);
  return bucket < HW_LATENCY_BUCKETS ? bucket : HW_LATENCY_BUCKETS - 1;
}

// hugetlb_reserve_pages(inode, from, to, mapping, flags)
static __always_inline void trace_mapping_handler(__u64* ctx, __u32 tid) {
  struct inode* inode = (struct inode*)ctx[0];
  const bool has_mapping = argument(ctx, 3) != 0;
  const __u64 flags = ctx[4];
  if (promise_was_refused((long)ctx[5])) {
    refused_promise(argument(ctx, 0), ctx[1], ctx[2], flags, has_mapping);
    return;
  }
  const __u32 size = size_of_shift(inode->i_blkbits);
  if (!traces_kind(HW_TRACE_MAPPING) || is_empty_request(has_mapping, flags) ||
      !traces_task(size)) {
    return;
  }
  const struct hw_placement placement = placement_of(current_task(), NULL);
  if (traces_placement(&placement)) {
    struct hw_trace_event event = page_event(HW_TRACE_MAPPING, size, HW_NO_NODE);
    event.pages = ctx[2] - ctx[1];
    event.syscall = current_syscall();
    event.shared = !has_mapping || (flags & VM_MAYSHARE);
    // shmat asks for no promise only because the segment has one already.
    event.no_promise = (flags & VM_NORESERVE) && !(inode->i_flags & S_PRIVATE);
    send_traced(&event);
  }
}

HOOK_WITH_TWIN("fexit/hugetlb_reserve_pages", trace_mapping)

static __always_inline __u32 size_of_faulting_page(const __u64* ctx) {
  return size_of_shift(((struct vm_area_struct*)ctx[1])->vm_file->f_inode->i_blkbits);
}

static __always_inline void trace_fault_start_handler(__u64* ctx, __u32 tid) {
  if (!traces_task(size_of_faulting_page(ctx))) {
    return;
  }
  struct hw_task_note* note = note_of(tid);
  if (note->faulting && note->faulting != tid) {
    count_lost_event();
  }
  note->faulting = tid;
  note->fault_began_ns = bpf_ktime_get_ns();
}

HOOK_WITH_TWIN("fentry/hugetlb_fault", trace_fault_start)

// Not inline, so that its event is not on the stack while a refusal is explained.
__noinline int trace_served_fault(__u32 size, int node, __u64 began) {
  struct hw_trace_event event = page_event(HW_TRACE_FAULT, size, node);
  event.latency_ns = bpf_ktime_get_ns() - began;
  if (trace_page(&event)) {
    volatile __u32 bucket = latency_bucket(event.latency_ns);
    __sync_fetch_and_add(&counts.faults[bucket % HW_LATENCY_BUCKETS], 1);
  }
  return 0;
}

// hugetlb_fault(mm, vma, address, flags) returns its verdict.
static __always_inline void trace_fault_end_handler(__u64* ctx, __u32 tid) {
  struct hw_task_note* note = note_of(tid);
  struct hw_new_page* page = new_page_of(tid);
  // Without its start, a fault did not pass the filter, or is older than the trace.
  const bool timed = __sync_val_compare_and_swap(&note->faulting, tid, 0) == tid;
  if (ctx[4] & VM_FAULT_REFUSED) {
    if (page) {
      page->address = 0;
    }
    refused_fault(argument(ctx, 1), ctx[2], ctx[3], ctx[4]);
    return;
  }
  const int node = page ? page->node : HW_NO_NODE;
  judge_new_page(argument(ctx, 1));
  if (timed && state.tracing) {
    trace_served_fault(size_of_faulting_page(ctx), node, note->fault_began_ns);
  }
}

HOOK_WITH_TWIN("fexit/hugetlb_fault", trace_fault_end)

static __always_inline void trace_new_page(__u64 page, __u32 size) {
  if (traces_kind(HW_TRACE_CHARGE)) {
    struct hw_trace_event event =
        page_event(HW_TRACE_CHARGE, size, (int)node_in_flags(read_word(page)));
    trace_page(&event);
  }
}

SEC("fentry/hugetlb_cgroup_commit_charge")
int BPF_PROG(trace_charge, int pool, __u64 size, void* charged, const __u64* flags) {
  if (!traces_task(size)) {
    return 0;
  }
  const __u32 tid = current_tid();
  const __u64 page = argument(ctx, 3);
  note_of(tid)->page = (struct hw_new_page){.address = page,
                                            .tid = tid,
                                            .size = size,
                                            .node = node_in_flags(*flags),
                                            .local_node = bpf_get_numa_node_id()};
  trace_new_page(page, size);
  if (current_syscall() == SYSCALL_FALLOCATE) {
    judge_new_page(0);
  }
  return 0;
}

SEC("fexit/alloc_hugetlb_folio_reserve")
int BPF_PROG(trace_driver_page) {
  const __u64 page = result_of(ctx);
  if (page && traces_task(size_of_page(page))) {
    trace_new_page(page, size_of_page(page));
  }
  return 0;
}

// A page without a charge is joining the pool, or is what a migration left behind.
SEC("fentry/hugetlb_cgroup_uncharge_folio")
int BPF_PROG(trace_free, int pool, __u64 size) {
  const __u64 page = argument(ctx, 2);
  if (charged_css(page) && traces_task(size)) {
    struct hw_trace_event event =
        page_event(HW_TRACE_FREE, size, (int)node_in_flags(read_word(page)));
    trace_page(&event);
  }
  return 0;
}

static __always_inline void trace_migration_handler(__u64* ctx, __u32 tid) {
  const __u64 from = argument(ctx, 0);
  const __u32 size = size_of_page(from);
  if (traces_task(size)) {
    struct hw_trace_event event =
        page_event(HW_TRACE_MIGRATION, size, (int)node_in_flags(read_word(argument(ctx, 1))));
    event.origin = (__s16)node_in_flags(read_word(from));
    trace_page(&event);
  }
}

HOOK_WITH_TWIN("fentry/hugetlb_cgroup_migrate", trace_migration)
