#include "failures/incidents.h"

#include "common/pools.h"
#include "common/tenants.h"
#include "hooks/exits.h"
#include "trace/filter.h"

SPARSE_MAP(tallies, struct hw_tally_key, __u64, HW_MOST_TALLIES);
SPARSE_MAP(folds, struct hw_fold_key, struct hw_fold, 1024);

// The key's cgroup is filled in from the address `cgroup`, unless that is 0.
static __always_inline void tally(struct hw_tally_key key, __u64 cgroup) {
  __u64* count = bpf_map_lookup_elem(&tallies, &key);
  if (!count) {
    if (cgroup) {
      key.cgroup = name_cgroup(
          cgroup_with_room(cgroup, state.open_tallies, HW_MOST_TALLIES, HW_TABLE_TALLIES));
    }
    const __u64 zero = 0;
    if (bpf_map_update_elem(&tallies, &key, &zero, BPF_NOEXIST) == 0) {
      __sync_fetch_and_add(&state.open_tallies, 1);
    }
    count = bpf_map_lookup_elem(&tallies, &key);
  }
  if (count) {
    __sync_fetch_and_add(count, 1);
  } else {
    note_table_full(HW_TABLE_TALLIES);
    count_lost_event();
  }
}

// Fills in the incident and returns true, unless it repeats one that has been sent.
static __always_inline bool is_news(struct hw_incident* incident) {
  const __u64 now = bpf_ktime_get_ns();
  struct hw_fold* fold = bpf_map_lookup_elem(&folds, &incident->key);
  if (fold && now < fold->last_ns + HW_FOLD_NS) {
    fold->last_ns = now;
    __sync_fetch_and_add(&fold->count, 1);
    return false;
  }
  const struct hw_fold first = {.first_ns = now, .last_ns = now, .count = 1};
  if (update_map(&folds, &incident->key, &first, BPF_ANY) == -E2BIG) {
    note_table_full(HW_TABLE_FOLDS);
  }
  read_current_comm(&incident->comm);
  incident->time_ns = now;
  return true;
}

static __always_inline void send_failure(const struct hw_incident* incident,
                                         const struct hw_refusal* refusal) {
  const __u64 free_bytes = settings.node_limit * sizeof(__u32);
  struct hw_failure_event* event =
      may_send_event()
          ? bpf_ringbuf_reserve(&events, offsetof(struct hw_failure_event, free) + free_bytes, 0)
          : NULL;
  if (!event) {
    count_lost_event();
    // So that the next repeat tries again.
    bpf_map_delete_elem(&folds, &incident->key);
    return;
  }
  struct hstate* pool = (struct hstate*)refusal->hstate;
  event->incident = *incident;
  event->refusal = *refusal;
  event->promised = promised_pages(pool);
  event->room_to_overcommit = room_to_overcommit(pool);
  bpf_probe_read_kernel(event->free, free_bytes,
                        (void*)(refusal->hstate + OFFSET_OF(struct hstate, free_huge_pages_node)));
  bpf_ringbuf_submit(event, 0);
}

__noinline int report_failure(const struct hw_refusal* refusal) {
  if (!refusal || (settings.for_trace && !traces_refusal(refusal))) {
    return 0;
  }
  struct hw_incident incident = {.kind = HW_EVENT_FAILURE,
                                 .key = {.pid = current_pid(),
                                         .cgroup = name_cgroup((__u64)current_cgroup()),
                                         .size = refusal->size,
                                         .what = refusal->cause,
                                         .detail = refusal->operation << 8 | refusal->outcome,
                                         .asked = refusal->asked}};
  tally(
      (struct hw_tally_key){
          .cgroup = incident.key.cgroup, .size = refusal->size, .what = refusal->cause},
      (__u64)current_cgroup());
  follow_to_exit();
  if (is_news(&incident)) {
    send_failure(&incident, refusal);
  }
  announce(HW_TALLIES_CHANGED);
  return 0;
}

__noinline int report_spill(__u32 size, __u32 wanted, __u32 landed, __u32 asked) {
  tally((struct hw_tally_key){.size = size, .what = HW_TALLY_SPILL, .node = wanted}, 0);
  if (asked) {
    struct hw_spill_event event = {.incident = {.kind = HW_EVENT_SPILL,
                                                .key = {.pid = current_pid(),
                                                        .cgroup = current_cgroup_id(),
                                                        .size = size,
                                                        .what = HW_TALLY_SPILL,
                                                        .detail = wanted}},
                                   .landed = landed};
    if (is_news(&event.incident) && !send_event(&event, sizeof(event))) {
      bpf_map_delete_elem(&folds, &event.incident.key);
    }
  }
  announce(HW_TALLIES_CHANGED);
  return 0;
}
