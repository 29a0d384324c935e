// The search for an account that is not at the first place to look.
#include "ledger/ledger.h"

#define LONGEST_SEARCH 256

struct account_search {
  __u64 owner;
  __u64 cgroup;
  __u32 size;
  __u32 node;
  __u32 found;
};

static long try_account(__u32 step, struct account_search* search) {
  const __u32 number = account_number(search->owner, search->size, search->node, step);
  struct hw_account* account = account_at(number);
  if (account && !account->owner &&
      __sync_val_compare_and_swap(&account->owner, 0, search->owner) == 0) {
    if (search->cgroup) {
      name_cgroup(search->cgroup);
    }
    account->node = search->node;
    __sync_lock_test_and_set(&account->size, search->size);
  } else if (!is_account_of(account, search->owner, search->size, search->node)) {
    return 0;
  }
  search->found = number;
  return 1;
}

__noinline __u32 search_for_account(__u64 owner, __u32 size, __u32 node, __u64 cgroup) {
  struct account_search search = {.owner = owner, .cgroup = cgroup, .size = size, .node = node};
  bpf_loop(LONGEST_SEARCH, try_account, &search, 0);
  return search.found;
}
