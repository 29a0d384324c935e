// Enters used pages that the ledger lacks, such as those that were taken before the agent started.
#include "common/promises.h"
#include "common/used_pages.h"
#include "ledger/ledger.h"

// The last page's owner is kept, since a file's pages mostly follow one another.
struct adoption {
  struct hw_census walk;
  __u64 mapping;
  struct cgroup_subsys_state* charged;
  struct cgroup* cgroup;
  __u32 promiser;
};

static __always_inline struct vm_area_struct* mapping_at(struct rb_node* node, bool anonymous) {
  return anonymous ? BPF_CORE_READ(CONTAINER_OF(node, struct anon_vma_chain, rb), vma)
                   : CONTAINER_OF(node, struct vm_area_struct, shared.rb);
}

// Without the hugetlb controller the kernel charges an ancestor of the cgroup that took a page.
// We guess that it was a cgroup below `charged` with a process that maps the page now, and prefer
// the process that opened the file. Only the top three mappings of the kernel's tree are tried.
__noinline __u64 guess_owner(__u64 mapping, __u64 charged) {
  const bool anonymous = mapping & PAGE_MAPPING_ANON;
  mapping &= ~POINTER_TAGS;
  struct rb_node* top = anonymous
                            ? BPF_CORE_READ((struct anon_vma*)mapping, rb_root.rb_root.rb_node)
                            : BPF_CORE_READ((struct address_space*)mapping, i_mmap.rb_root.rb_node);
  struct rb_node* nodes[] = {top, BPF_CORE_READ(top, rb_left), BPF_CORE_READ(top, rb_right)};
  __u64 owner = 0;
  for (unsigned i = 0; i < sizeof(nodes) / sizeof(nodes[0]); i++) {
    struct vm_area_struct* vma = mapping_at(nodes[i], anonymous);
    struct task_struct* task = task_of_mapping(vma);
    struct cgroup* cgroup = cgroup_of_task(task);
    if (!nodes[i] || !cgroup || (charged && !is_within(cgroup, (struct cgroup*)charged))) {
      continue;
    }
    if (opened_by(vma, task)) {
      return (__u64)cgroup;
    }
    owner = owner ?: (__u64)cgroup;
  }
  return owner ?: charged;
}

static __always_inline void find_owner(struct adoption* adoption, struct page* page) {
  const __u64 mapping = (__u64)BPF_CORE_READ(page, mapping);
  struct cgroup_subsys_state* charged = charged_css((__u64)page);
  if (mapping == adoption->mapping && charged == adoption->charged) {
    return;
  }
  adoption->mapping = mapping;
  adoption->charged = charged;
  adoption->cgroup = (struct cgroup*)guess_owner(mapping, (__u64)BPF_CORE_READ(charged, cgroup));
  adoption->promiser = 0;
  if (mapping && !(mapping & PAGE_MAPPING_ANON)) {
    adoption->promiser =
        other_promiser((__u64)BPF_CORE_READ((struct address_space*)mapping, host), (__u64)charged);
  }
}

static long adopt_next(__u32 step, struct adoption* adoption) {
  const __u32 size = adoption->walk.size;
  const __u64 page = next_used_page(&adoption->walk);
  if (!page) {
    return 1;
  }
  __u32* slot = find_slot(page, size, true);
  if (slot && *slot) {
    return 0;
  }
  find_owner(adoption, (struct page*)page);
  if (!adoption->cgroup) {
    return 0;
  }
  const __u32 node = node_in_flags(read_word(page));
  enter_page(slot, account_of_cgroup((__u64)adoption->cgroup, adoption->promiser, size, node));
  // If it was freed meanwhile, that hook may have found the slot still empty.
  if (slot && !page_is_used((struct page*)page)) {
    strike_page(slot);
  }
  return 0;
}

SEC("syscall")
int take_census(struct hw_census* walk) {
  struct adoption adoption = {
      .walk = {.hstate = walk->hstate, .next = walk->next, .size = walk->size}};
  bpf_loop(HW_CENSUS_BATCH, adopt_next, &adoption, 0);
  walk->next = adoption.walk.next;
  walk->status = adoption.walk.status;
  return 0;
}
