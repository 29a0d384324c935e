// Lists a pool's used pages by node and by the file or anonymous memory that they belong to.
#include "common/cgroups.h"
#include "common/used_pages.h"
#include "hugeward/keepers.h"

SINGLE_VALUE_MAP(page_batch, struct hw_page_batch);

// What the last run was made of.
struct page_listing {
  struct hw_census walk;
  struct hw_page_batch* batch;
  __u64 mapping;
  __u64 charged;
};

static long list_next_page(__u32 step, struct page_listing* listing) {
  struct hw_page_batch* batch = listing->batch;
  const __u64 count = *(volatile __u64*)&batch->count;
  const __u64 page = count < HW_RUNS_PER_BATCH ? next_used_page(&listing->walk) : 0;
  if (!page) {
    return 1;
  }
  const __u64 flags = read_word(page);
  const __u64 mapping = (__u64)BPF_CORE_READ((struct page*)page, mapping);
  struct cgroup_subsys_state* charged = charged_css(page);
  const bool anonymous = mapping & PAGE_MAPPING_ANON;
  const bool forked = anonymous && !is_exclusive(flags);
  const __u32 node = node_in_flags(flags);

  struct hw_page_run* last = &batch->records[(count - 1) % HW_RUNS_PER_BATCH];
  if (count > 0 && mapping == listing->mapping && (__u64)charged == listing->charged &&
      node == last->node && forked == last->forked) {
    last->pages++;
    return 0;
  }
  listing->mapping = mapping;
  listing->charged = (__u64)charged;
  const __u64 owner = mapping & ~POINTER_TAGS;
  batch->records[count % HW_RUNS_PER_BATCH] = (struct hw_page_run){
      .owner = forked ? (__u64)BPF_CORE_READ((struct anon_vma*)owner, root) : owner,
      .pages = 1,
      .cgroup = charged ? name_cgroup((__u64)BPF_CORE_READ(charged, cgroup)) : 0,
      .node = node,
      .anonymous = anonymous,
      .forked = forked};
  batch->count = count + 1;
  return 0;
}

SEC("syscall")
int list_pages(struct hw_census* walk) {
  struct page_listing listing = {
      .walk = {.hstate = walk->hstate, .next = walk->next, .size = walk->size},
      .batch = single_value(&page_batch)};
  if (!listing.batch) {
    return 0;
  }
  listing.batch->count = 0;
  bpf_loop(HW_CENSUS_BATCH, list_next_page, &listing, 0);
  walk->next = listing.walk.next;
  walk->status = listing.walk.status;
  return 0;
}
