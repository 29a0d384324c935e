// The ledger: who took each used page, and how many each cgroup has on each node.
#pragma once

#include "common/cgroups.h"

// Accounts are numbered from 1. A slot has the number of its page's account, or 0 while it is free.
struct slot_chunk {
  __u32 slots[HW_SLOTS_PER_CHUNK];
};

// Userspace sizes both for the machine.
SPARSE_MAP(page_slots, __u32, struct slot_chunk, 1);
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct hw_account);
} accounts SEC(".maps") __weak;

static const struct slot_chunk kEmptyChunk;

static __always_inline __u64 make_owner(__u32 cgroup, __u32 promiser) {
  return (__u64)promiser << 32 | cgroup;
}

static __always_inline __u32* find_slot(__u64 page, __u32 size, bool add) {
  const __u64 number = page / page_stride(size);
  // An odd multiple of the size, which is a power of two and at least 16, so no two sizes share a
  // key. The kernel compares keys byte by byte, and these 32 bits span 2 PiB.
  const __u32 key = (number / HW_SLOTS_PER_CHUNK * 2 + 1) * (size / 16);
  struct slot_chunk* chunk =
      add ? find_or_add(&page_slots, &key, &kEmptyChunk) : bpf_map_lookup_elem(&page_slots, &key);
  if (!chunk) {
    return NULL;
  }
  // Or clang 22 adds before it tests, which the verifier refuses.
  barrier_var(chunk);
  return &chunk->slots[number % HW_SLOTS_PER_CHUNK];
}

static __always_inline struct hw_account* account_at(__u32 number) {
  const __u32 index = number - 1;
  return bpf_map_lookup_elem(&accounts, &index);
}

// Where to look for an account at the given step of a search.
static __always_inline __u32 account_number(__u64 owner, __u32 size, __u32 node, __u32 step) {
  const __u64 hash = (owner + ((__u64)(size + node) << 20)) * 0x9e3779b97f4a7c15ULL;
  return (((hash >> 40) + step) & (settings.accounts - 1)) + 1;
}

static __always_inline bool is_account_of(const struct hw_account* account, __u64 owner, __u32 size,
                                          __u32 node) {
  return account && account->owner == owner && account->size == size && account->node == node &&
         !account->retired;
}

// Finds or claims an account, and returns its number, or 0 if the table is too full. `cgroup` is
// named if the account is new, unless it is 0.
__u32 search_for_account(__u64 owner, __u32 size, __u32 node, __u64 cgroup);

// Empties the slot and returns the page's account. Of two that race to do so, one gets null.
static __always_inline struct hw_account* strike_page(__u32* slot) {
  struct hw_account* account = account_at(__sync_lock_test_and_set(slot, 0));
  if (account) {
    __sync_fetch_and_add(&account->used, -1);
    __sync_fetch_and_add(&account->freed, 1);
  }
  return account;
}

// Does nothing if the page is entered already: a census can meet a page that is being taken.
static __always_inline struct hw_account* enter_page(__u32* slot, __u32 number) {
  struct hw_account* account = account_at(number);
  if (!slot || !account) {
    __sync_fetch_and_add(&state.pages_unrecorded, 1);
  } else if (__sync_val_compare_and_swap(slot, 0, number) == 0) {
    __sync_fetch_and_add(&account->used, 1);
  }
  return account;
}
