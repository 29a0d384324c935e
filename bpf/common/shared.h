// The settings, the state and the ring, which every program uses.
#pragma once

#include "hugeward/events.h"
#include "hugeward/ledger.h"
#include "hugeward/state.h"
#include "kernel/differences.h"

// A function that one file offers to the others takes kernel addresses as integers. The verifier
// then checks it once, however often it is called.

extern struct hw_state state;

// Maps are weak, so the linker keeps one of each.
struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 128 << 10);
} events SEC(".maps") __weak;

// A hash map that takes memory only for what it holds.
#define SPARSE_MAP(name, key_type, value_type, entries) \
  struct {                                              \
    __uint(type, BPF_MAP_TYPE_HASH);                    \
    __uint(map_flags, BPF_F_NO_PREALLOC);               \
    __uint(max_entries, entries);                       \
    __type(key, key_type);                              \
    __type(value, value_type);                          \
  } name SEC(".maps") __weak

#define SINGLE_VALUE_MAP(name, value_type) \
  struct {                                 \
    __uint(type, BPF_MAP_TYPE_ARRAY);      \
    __uint(max_entries, 1);                \
    __type(key, __u32);                    \
    __type(value, value_type);             \
  } name SEC(".maps") __weak

static __always_inline void* single_value(void* map) {
  const __u32 first = 0;
  return bpf_map_lookup_elem(map, &first);
}

// Returns 0 or a negative errno. On 6.1 the helper's result is not sign-extended.
static __always_inline int update_map(void* map, const void* key, const void* value, __u64 flags) {
  return (int)bpf_map_update_elem(map, key, value, flags);
}

static __always_inline void* find_or_add(void* map, const void* key, const void* initial) {
  void* value = bpf_map_lookup_elem(map, key);
  if (value) {
    return value;
  }
  bpf_map_update_elem(map, key, initial, BPF_NOEXIST);
  return bpf_map_lookup_elem(map, key);
}

static __always_inline void count_lost_event(void) { __sync_fetch_and_add(&state.events_lost, 1); }

// Wakes userspace, unless it has yet to look at an earlier change of this kind. Call it after the
// change, because userspace clears the bit before it reads.
static __always_inline void announce(enum hw_change change) {
  if (*(volatile __u64*)&state.changes & change) {
    return;
  }
  __sync_fetch_and_or(&state.changes, change);
  // A ring too full for this is about to be read anyway.
  __u64 wake = HW_EVENT_WAKE;
  bpf_ringbuf_output(&events, &wake, sizeof(wake), 0);
}

// Has 24 bits.
static __always_inline __u32 hash_of(__u64 value) {
  return (value ^ settings.hash_seed) * 0x9e3779b97f4a7c15ULL >> 40;
}

static __always_inline __u64 less_or_zero(__u64 pages, __u64 less) {
  return pages > less ? pages - less : 0;
}

static __always_inline __u64 pages_for(__u64 bytes, __u32 page_shift) {
  return (bytes + (1ULL << page_shift) - 1) >> page_shift;
}

static __always_inline __u32 current_pid(void) { return bpf_get_current_pid_tgid() >> 32; }

static __always_inline void read_current_comm(char (*comm)[HW_COMM_SIZE]) {
  BPF_CORE_READ_STR_INTO(comm, bpf_get_current_task_btf()->group_leader, comm);
}

static __always_inline __u32 size_of_shift(__u32 page_shift) {
  return 1U << (page_shift - settings.base_page_shift);
}

static __always_inline __u32 size_of_file(struct inode* inode) {
  return size_of_shift(BPF_CORE_READ(inode, i_blkbits));
}
