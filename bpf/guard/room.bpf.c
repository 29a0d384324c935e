// Adds up what pods have on some nodes. Pages go from promised to used and back meanwhile, so only
// those count as used that were so before and after the promises were read. None counts twice.
#include "common/pools.h"
#include "guard/guard.h"
#include "ledger/ledger.h"

// Counts are short, since the verifier leaves these functions little stack.
struct census_of_pods {
  __u64 nodes;
  __u64 claimed;  // asked for or promised
  __s32 used;
  __u32 freed;  // only the difference of two readings means anything
  __u32 size;
  __u32 pods;
};

static __always_inline void add_claim(struct census_of_pods* sum, __u64 nodes, __u64 pages) {
  if (!(nodes & ~sum->nodes)) {
    sum->claimed += pages;
  }
}

// With the pages that a host daemon has touched on a pod's behalf.
static long add_account(void* map, const __u32* index, const struct hw_account* account,
                        struct census_of_pods* sum) {
  if (account->size == sum->size && (sum->nodes >> (account->node % 64) & 1) &&
      (is_known_pod((__u32)account->owner, sum->pods) ||
       is_known_pod(account->owner >> 32, sum->pods))) {
    // In this order, a page that is freed in between is missed.
    sum->freed += *(const volatile __u32*)&account->freed;
    sum->used += *(const volatile __s32*)&account->used;
  }
  return 0;
}

static __always_inline __s64 at_least_zero(__s64 pages) { return pages > 0 ? pages : 0; }

// Of the used pages in `sum`, those that have not been freed since.
static __always_inline __u64 pages_still_used(struct census_of_pods* sum) {
  const __s64 used = sum->used;
  sum->freed = -sum->freed;
  bpf_for_each_map_elem(&accounts, add_account, sum, 0);
  return at_least_zero(used - at_least_zero((__s32)sum->freed));
}

static long add_request(void* map, const __u64* key, const struct guard_request* request,
                        struct census_of_pods* sum) {
  if (!is_under_way_elsewhere(request)) {
    bpf_map_delete_elem(&guard_requests, key);
  } else if (request->size == sum->size) {
    add_claim(sum, request->nodes, request->pages);
  }
  return 0;
}

static long add_promise(void* map, const __u64* key, const struct guard_promise* promise,
                        struct census_of_pods* sum) {
  struct inode* inode = (struct inode*)promise->inode;
  // A file that has a request under way may show that already.
  if (promise->pods != sum->pods || size_of_file(inode) != sum->size ||
      bpf_map_lookup_elem(&guard_requests, key)) {
    return 0;
  }
  const __u64 pages = pages_of_promise(promise);
  const __u64 nodes = pages > 0 ? nodes_of_promise(promise) : 0;
  // An entry goes before its mapping or file does, so with it gone the reading may be of anything.
  if (pages > 0 && bpf_map_lookup_elem(&guard_promises, key)) {
    add_claim(sum, nodes, pages);
  }
  return 0;
}

struct node_totals {
  const struct hw_guard_pool* pool;
  __u64 nodes;
  __u64 allocatable;
  __u64 used;  // by anybody
};

static long add_node_totals(__u32 step, struct node_totals* totals) {
  const __u64 node = step % HW_MASK_NODES;
  const __u64 counters = totals->pool->hstate + sizeof(__u32) * node;
  if (totals->nodes >> node & 1) {
    const __u64 pages = read_half_word(counters + OFFSET_OF(struct hstate, nr_huge_pages_node));
    const __u64 free = read_half_word(counters + OFFSET_OF(struct hstate, free_huge_pages_node));
    const __u64 reserved = totals->pool->reserved[node];
    totals->allocatable += less_or_zero(pages, reserved);
    totals->used += less_or_zero(pages, free);
  }
  return totals->nodes >> node <= 1;
}

// Fills in `allocatable`, and as `taken` all that is used there or promised anywhere, to anybody.
static __noinline int count_for_anybody(struct hw_guard_refusal* request,
                                        const struct hw_guard_pool* pool) {
  struct node_totals totals = {.pool = pool, .nodes = request->nodes};
  bpf_loop(HW_MASK_NODES, add_node_totals, &totals, 0);
  struct hstate* hstate = (struct hstate*)pool->hstate;
  request->allocatable = totals.allocatable;
  request->taken = totals.used + BPF_CORE_READ(hstate, resv_huge_pages);
  return 0;
}

static __always_inline bool fits(const struct hw_guard_refusal* request, __u64 taken) {
  return taken + request->asked <= request->allocatable;
}

__noinline int has_room(struct hw_guard_refusal* request, __u32 page_shift) {
  const struct hw_guard_pool* pool = bpf_map_lookup_elem(&guard_pools, &page_shift);
  if (!request || !pool) {
    return true;
  }
  struct census_of_pods sum = {
      .nodes = request->nodes, .size = request->size, .pods = pods_cgroup()};
  bpf_for_each_map_elem(&guard_requests, add_request, &sum, 0);

  // Walking the ledger is dear, and needless while there is room whoever has the pages.
  count_for_anybody(request, pool);
  if (fits(request, sum.claimed + request->taken)) {
    return true;
  }
  bpf_for_each_map_elem(&accounts, add_account, &sum, 0);
  bpf_for_each_map_elem(&guard_promises, add_promise, &sum, 0);
  if (fits(request, sum.claimed + sum.used)) {
    return true;
  }
  request->taken = sum.claimed + pages_still_used(&sum);
  return fits(request, request->taken);
}
