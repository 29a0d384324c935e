// Strikes the pages from the ledger that were freed without a hook seeing it.
#include "ledger/ledger.h"

// A freed page may have left the pool since, and be in use as ordinary memory.
static __always_inline bool is_used_hugepage(__u64 page, __u32 size) {
  return page_is_used((struct page*)page) && is_head_page(read_word(page)) &&
         size_of_page(page) == size;
}

SEC("syscall")
int sweep_chunk(struct hw_sweep* sweep) {
  struct hw_slot_chunk* chunk = find_chunk(sweep->place, sweep->key);
  for (__u32 index = 0; chunk && index < HW_SLOTS_PER_CHUNK; index++) {
    const struct hw_account* account = account_at(chunk->slots[index]);
    if (account &&
        !is_used_hugepage(chunk->first_page + index * page_stride(account->size), account->size)) {
      strike_page(&chunk->slots[index]);
    }
  }
  return 0;
}
