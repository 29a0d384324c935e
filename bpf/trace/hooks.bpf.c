// The hooks of `hugeward trace`. Unlike the agent's they send an event for every page.
#include "common/placement.h"
#include "common/promises.h"
#include "failures/refusals.h"
#include "trace/filter.h"

_Static_assert((HW_TRACE_SLOTS & (HW_TRACE_SLOTS - 1)) == 0, "no power of two");

// The summary comes from these, so it is right even where events are lost.
struct hw_trace_counts counts;

static __always_inline __u32 latency_bucket(__u64 nanoseconds) {
  __u64 smeared = nanoseconds / 1000 >> 1;
  for (int shift = 1; shift < 64; shift *= 2) {
    smeared |= smeared >> shift;
  }
  const __u32 bucket = __builtin_popcountll(smeared);
  return bucket < HW_LATENCY_BUCKETS ? bucket : HW_LATENCY_BUCKETS - 1;
}

static __always_inline struct hw_trace_event page_event(enum hw_trace_kind kind, __u32 size,
                                                        int node) {
  return (struct hw_trace_event){
      .what = kind, .pages = 1, .size = size, .node = node, .origin = HW_NO_NODE};
}

// Adds who and when, counts the event and sends it.
static __always_inline void send_traced(struct hw_trace_event* event) {
  __sync_fetch_and_add(&counts.events[event->what % HW_TRACE_SLOTS], 1);
  read_current_comm(&event->comm);
  event->kind = HW_EVENT_TRACE;
  event->time_ns = bpf_ktime_get_ns();
  event->pid = current_pid();
  event->cgroup = name_cgroup((__u64)current_cgroup());
  send_event(event, sizeof(*event));
}

// Returns whether the event's nodes have passed the filter.
__noinline int trace_page(struct hw_trace_event* event) {
  if (!event ||
      !(traces_all_nodes() || traces_nodes(node_bit(event->node) | node_bit(event->origin)))) {
    return false;
  }
  send_traced(event);
  return true;
}

// A mapping or a failure concerns every NUMA node that the task may use. `vma` may be 0.
__noinline int traces_request(__u32 kind, __u64 vma) {
  if (!traces_kind(kind)) {
    return false;
  }
  const struct hw_placement placement = placement_of(current_task(), (struct vm_area_struct*)vma);
  return traces_all_nodes() || traces_nodes(allowed_nodes(&placement));
}

static __always_inline __u32 size_of_mapping(struct vm_area_struct* vma) {
  return size_of_shift(vma->vm_file->f_inode->i_blkbits);
}

SEC("fexit/hugetlb_reserve_pages")
int BPF_PROG(trace_mapping, struct inode* inode, __u64 from, __u64 to, void* mapping, __u64 flags,
             long result) {
  const __u32 size = size_of_shift(inode->i_blkbits);
  if (!traces_task(size)) {
    return 0;
  }
  const bool has_mapping = argument(ctx, 3) != 0;
  if (promise_was_refused(result)) {
    if (traces_request(HW_TRACE_FAILURE, 0)) {
      refused_promise(argument(ctx, 0), from, to, flags, has_mapping);
    }
  } else if (!is_empty_request(has_mapping, flags) && traces_request(HW_TRACE_MAPPING, 0)) {
    struct hw_trace_event event = page_event(HW_TRACE_MAPPING, size, HW_NO_NODE);
    event.pages = to - from;
    event.syscall = current_syscall();
    event.shared = !has_mapping || (flags & VM_MAYSHARE);
    // shmat asks for no promise only because the segment has one already.
    event.no_promise = (flags & VM_NORESERVE) && !(inode->i_flags & S_PRIVATE);
    send_traced(&event);
  }
  return 0;
}

SEC("fentry/hugetlb_fault")
int BPF_PROG(trace_fault_start, void* mm, struct vm_area_struct* vma) {
  if (!traces_task(size_of_mapping(vma))) {
    return 0;
  }
  struct hw_traced_task* task = current_traced_task(BPF_LOCAL_STORAGE_GET_F_CREATE);
  if (task) {
    task->fault_node = HW_NO_NODE;
    task->fault_began_ns = bpf_ktime_get_ns();
  } else {
    count_lost_event();
  }
  return 0;
}

static __always_inline void trace_served_fault(__u32 size, int node, __u64 began) {
  struct hw_trace_event event = page_event(HW_TRACE_FAULT, size, node);
  event.latency_ns = bpf_ktime_get_ns() - began;
  if (trace_page(&event)) {
    volatile __u32 bucket = latency_bucket(event.latency_ns);
    __sync_fetch_and_add(&counts.faults[bucket % HW_LATENCY_BUCKETS], 1);
  }
}

SEC("fexit/hugetlb_fault")
int BPF_PROG(trace_fault_end, void* mm, struct vm_area_struct* vma, __u64 address, __u32 flags,
             __u32 verdict) {
  struct hw_traced_task* task = current_traced_task(0);
  // Without its start, a fault did not pass the filter, or is older than the trace.
  const __u64 began = task ? __sync_lock_test_and_set(&task->fault_began_ns, 0) : 0;
  if (!task || !began || !state.tracing) {
    return 0;
  }
  if (verdict & VM_FAULT_REFUSED) {
    if (traces_request(HW_TRACE_FAILURE, argument(ctx, 1))) {
      refused_fault(argument(ctx, 1), address, flags, verdict);
    }
  } else if (traces_kind(HW_TRACE_FAULT)) {
    trace_served_fault(size_of_mapping(vma), task->fault_node, began);
  }
  return 0;
}

static __always_inline void trace_if_spilled(struct vm_area_struct* vma, __u32 size, __u32 landed) {
  const struct spill spill = spill_of(vma, landed);
  if (spill.happened) {
    struct hw_trace_event event = page_event(HW_TRACE_SPILL, size, (int)landed);
    event.origin = (__s16)spill.wanted;
    event.asked = spill.asked;
    trace_page(&event);
  }
}

SEC("fexit/alloc_hugetlb_folio")
int BPF_PROG(trace_charge, struct vm_area_struct* vma, __u64 address) {
  const __u32 size = size_of_mapping(vma);
  if (!traces_task(size)) {
    return 0;
  }
  __u64 page;
  bpf_get_func_ret(ctx, &page);
  if (page >= (__u64)-MAX_ERRNO) {
    if (traces_request(HW_TRACE_FAILURE, argument(ctx, 0))) {
      refused_allocation(argument(ctx, 0), address, (long)page);
    }
    return 0;
  }
  const int node = (int)node_in_flags(read_word(page));
  struct hw_traced_task* task = current_traced_task(0);
  if (task) {
    task->fault_node = node;
  }
  if (traces_kind(HW_TRACE_CHARGE)) {
    struct hw_trace_event event = page_event(HW_TRACE_CHARGE, size, node);
    trace_page(&event);
  }
  if (traces_kind(HW_TRACE_SPILL)) {
    trace_if_spilled((struct vm_area_struct*)argument(ctx, 0), size, node);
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

SEC("fentry/hugetlb_cgroup_migrate")
int BPF_PROG(trace_migration) {
  const __u64 from = argument(ctx, 0);
  const __u32 size = size_of_page(from);
  if (traces_task(size)) {
    struct hw_trace_event event =
        page_event(HW_TRACE_MIGRATION, size, (int)node_in_flags(read_word(argument(ctx, 1))));
    event.origin = (__s16)node_in_flags(read_word(from));
    trace_page(&event);
  }
  return 0;
}
