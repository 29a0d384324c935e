// The few kernel types that hugeward reads, and every difference between kernels.
// libbpf finds each field's real offset in the running kernel's BTF.
#pragma once

#include <linux/bpf.h>
#include <linux/errno.h>
#include <linux/mempolicy.h>
#include <stdbool.h>
#include <stddef.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#define VM_WRITE 0x2UL
#define VM_MAYSHARE 0x80UL
#define VM_UFFD_MISSING 0x200UL
#define VM_NORESERVE 0x200000UL
#define VM_HUGETLB 0x400000UL
#define VM_FAULT_OOM 0x1U
#define VM_FAULT_SIGBUS 0x2U
#define VM_FAULT_POISON 0x30U
#define VM_FAULT_REFUSED (VM_FAULT_OOM | VM_FAULT_SIGBUS | VM_FAULT_POISON)
#define FAULT_FLAG_USER 0x40U
#define HPAGE_RESV_OWNER 0x1UL
#define HPAGE_RESV_UNMAPPED 0x2UL
#define PAGE_MAPPING_ANON 0x1UL
#define SB_KERNMOUNT 0x400000UL
#define S_IFMT 0170000
#define S_IFREG 0100000
#define S_IFDIR 0040000
#define POINTER_TAGS 0x3UL
#define MAX_ERRNO 4095
#define RWSEM_WRITER_LOCKED 0x1UL
#define X86_64_MMAP 9
#define X86_64_SHMGET 29

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
  int counter;
} atomic_t;

typedef struct {
  unsigned long bits[1];
} nodemask_t;

struct list_head {
  struct list_head* next;
};

struct hlist_node {
  struct hlist_node* next;
  struct hlist_node** pprev;
};

struct hlist_head {
  struct hlist_node* first;
};

struct rb_node {
  struct rb_node* rb_right;
  struct rb_node* rb_left;
};

struct rb_root {
  struct rb_node* rb_node;
};

struct rb_root_cached {
  struct rb_root rb_root;
};

struct kernfs_node {
  struct kernfs_node* parent;
  struct kernfs_node* __parent;  // since 6.15
  const char* name;
  void* priv;
  __u64 id;
};

struct kernfs_open_file {
  struct kernfs_node* kn;
};

struct cgroup {
  struct kernfs_node* kn;
  int level;
  struct cgroup* ancestors[0];
};

struct cgroup_subsys_state {
  struct cgroup* cgroup;
  struct cgroup_subsys_state* parent;
};

struct css_set {
  struct cgroup_subsys_state* subsys[1];
  struct cgroup* dfl_cgrp;
};

struct page_counter {
  struct {
    __s64 counter;
  } usage;
  unsigned long max;
};

struct hugetlb_cgroup {
  struct page_counter hugepage[1];
  struct page_counter rsvd_hugepage[1];
};

struct mem_cgroup {
  struct page_counter memory;
};

struct mempolicy {
  unsigned short mode;
  nodemask_t nodes;
};

struct fdtable {
  struct file** fd;
};

struct files_struct {
  struct fdtable* fdt;
};

struct rw_semaphore {
  struct {
    __s64 counter;
  } count;  // not with PREEMPT_RT
};

struct mm_struct {
  struct rw_semaphore mmap_lock;
  atomic_t tlb_flush_pending;
  struct task_struct* owner;  // with the memory controller
};

struct signal_struct {
  atomic_t live;
};

struct task_struct {
  int tgid;
  char comm[16];
  struct task_struct* group_leader;
  struct signal_struct* signal;
  const struct cred* real_cred;
  struct files_struct* files;
  struct mm_struct* mm;
  struct css_set* cgroups;
  struct mempolicy* mempolicy;  // with NUMA
  nodemask_t mems_allowed;      // with cpusets
};

struct pt_regs {
  unsigned long orig_ax;  // x86
  unsigned long ax;
  unsigned long di;
  unsigned long si;
  unsigned long dx;
  unsigned long r10;
  unsigned long r8;
  unsigned long r9;
  int syscallno;  // arm64
};

struct hstate {
  unsigned int order;
  unsigned long nr_huge_pages;
  unsigned long free_huge_pages;
  unsigned long resv_huge_pages;
  unsigned long surplus_huge_pages;
  unsigned long nr_overcommit_huge_pages;
  struct list_head hugepage_activelist;
  unsigned int nr_huge_pages_node[1];
  unsigned int free_huge_pages_node[1];
};

struct hugepage_subpool {
  long max_hpages;
  long used_hpages;
  long rsv_hpages;
};

struct hugetlbfs_sb_info {
  struct hstate* hstate;
  struct hugepage_subpool* spool;
};

struct resv_map {
  struct list_head regions;
};

struct file_region {
  struct list_head link;
  long from;
  long to;
  struct cgroup_subsys_state* css;
};

struct file_system_type {
  struct hlist_head fs_supers;
};

struct dentry {
  struct dentry* d_parent;
  struct {
    const unsigned char* name;
  } d_name;
  struct {
    int count;
  } d_lockref;
  struct {
    struct hlist_node d_alias;
  } d_u;
  struct hlist_node d_alias;  // once d_u lost its name
};

struct super_block {
  __u32 s_dev;
  struct file_system_type* s_type;
  unsigned long s_flags;
  unsigned long s_magic;
  struct hlist_node s_instances;
  struct list_head s_inodes;
  void* s_fs_info;
};

struct address_space {
  struct inode* host;
  struct rb_root_cached i_mmap;
  void* private_data;    // before 6.8
  void* i_private_data;  // until the map moved to hugetlbfs_inode_info
};

struct inode {
  struct super_block* i_sb;
  struct address_space* i_mapping;
  long long i_size;
  unsigned char i_blkbits;
  __u64 i_blocks;
  unsigned short i_mode;
  unsigned long i_ino;
  unsigned int i_nlink;
  struct list_head i_sb_list;
  struct hlist_head i_dentry;
  atomic_t i_writecount;
  atomic_t i_readcount;  // with file locking
  struct address_space i_data;
};

struct hugetlbfs_inode_info {
  struct inode vfs_inode;
  struct resv_map* resv_map;
};

struct file {
  struct inode* f_inode;
  const struct cred* f_cred;
};

struct vm_area_struct {
  unsigned long vm_start;
  unsigned long vm_end;
  unsigned long vm_flags;
  unsigned long vm_pgoff;
  struct mm_struct* vm_mm;
  struct file* vm_file;
  void* vm_private_data;
  struct anon_vma* anon_vma;
  struct mempolicy* vm_policy;  // with NUMA
  struct {
    struct rb_node rb;
  } shared;
};

struct anon_vma {
  struct anon_vma* root;
  struct rb_root_cached rb_root;
};

struct anon_vma_chain {
  struct vm_area_struct* vma;
  struct rb_node rb;
};

struct page {
  struct list_head lru;
  struct address_space* mapping;
  unsigned long private;
  atomic_t _refcount;
};

struct folio {
  unsigned long _flags_1;
  unsigned char _folio_order;  // before 6.6
  void* _hugetlb_cgroup;       // since 6.2
};

#pragma clang attribute pop

enum cgroup_subsys_id { memory_cgrp_id, hugetlb_cgrp_id };
enum pageflags { PG_anon_exclusive };

// The contexts of iterators are stable, so they need no relocation.
struct bpf_iter_meta {
  struct seq_file* seq;
};

struct bpf_iter__task_vma {
  struct bpf_iter_meta* meta;
  struct task_struct* task;
  struct vm_area_struct* vma;
};

struct bpf_iter__task_file {
  struct bpf_iter_meta* meta;
  struct task_struct* task;
  __u64 fd;
  struct file* file;
};

#define OFFSET_OF(type, field) \
  __builtin_preserve_field_info(((type*)0)->field, BPF_FIELD_BYTE_OFFSET)
#define CONTAINER_OF(pointer, type, field) ((type*)((__u64)(pointer)-OFFSET_OF(type, field)))
#define HAS_FIELD(type, field) bpf_core_field_exists(((type*)0)->field)

// BPF_CORE_READ relocates every field in its first argument too, so that must not name a field of
// one of hugeward's own structs.

// A pointer that a hook was given, or that leads on from one, is typed: following it takes one
// instruction, where a bare address takes eight and a helper. A file defines TYPED_POINTERS if all
// its tasks, mappings and inodes are such. Either way a bad pointer reads as 0.
// A `void*` field is always read with BPF_CORE_READ: newer verifiers do not take it for a number.
#ifdef TYPED_POINTERS
#define FIELD(pointer, field) ((pointer)->field)
#define CURRENT_TASK bpf_get_current_task_btf()
#else
#define FIELD(pointer, field) BPF_CORE_READ(pointer, field)
#define CURRENT_TASK ((struct task_struct*)bpf_get_current_task())
#endif

// Reads 0 from an address that is not mapped.
static __always_inline __u64 read_word(__u64 address) {
  __u64 word;
  bpf_probe_read_kernel(&word, sizeof(word), (const void*)address);
  return word;
}

static __always_inline __u32 read_half_word(__u64 address) {
  __u32 half;
  bpf_probe_read_kernel(&half, sizeof(half), (const void*)address);
  return half;
}

// libbpf 1.1 mis-relocates a load from an array, so arrays are read by address.
#define READ_ELEMENT(base, type, field, index) \
  read_word((__u64)(base) + OFFSET_OF(type, field) + 8 * (__u64)(index))

static __always_inline __u32 max_nodes(void) {
  return bpf_core_field_size(((struct hstate*)0)->nr_huge_pages_node) / sizeof(unsigned int);
}

// The node is the top log2(MAX_NUMNODES) bits of a page's first word.
static __always_inline __u32 node_in_flags(__u64 flags) {
  return ((flags >> 32) * max_nodes()) >> 32;
}

static __always_inline __u64 page_stride(__u32 size) {
  return (__u64)bpf_core_type_size(struct page) * size;
}

static __always_inline bool page_is_used(struct page* page) {
  return read_half_word((__u64)page + OFFSET_OF(struct page, _refcount)) != 0;
}

// Whether an anonymous page has stayed out of every fork since it was last written to.
static __always_inline bool is_exclusive(__u64 flags) {
  return bpf_core_enum_value_exists(enum pageflags, PG_anon_exclusive) &&
         flags >> bpf_core_enum_value(enum pageflags, PG_anon_exclusive) & 1;
}

static __always_inline __u32 size_of_page(__u64 page) {
  struct folio* folio = (struct folio*)page;
  return 1U << (HAS_FIELD(struct folio, _folio_order) ? BPF_CORE_READ(folio, _folio_order)
                                                      : BPF_CORE_READ(folio, _flags_1) & 0xff);
}

static __always_inline struct cgroup_subsys_state* charged_css(__u64 page) {
  if (HAS_FIELD(struct folio, _hugetlb_cgroup)) {
    return BPF_CORE_READ((struct folio*)page, _hugetlb_cgroup);
  }
  struct page* third = (struct page*)(page + page_stride(2));
  return (struct cgroup_subsys_state*)BPF_CORE_READ(third, private);
}

#define HAS_CONTROLLER(id) bpf_core_enum_value_exists(enum cgroup_subsys_id, id)
#define CONTROLLER(id) bpf_core_enum_value(enum cgroup_subsys_id, id)
#define TASK_CSS(task, id) \
  (HAS_CONTROLLER(id) ? css_in(FIELD(task, cgroups), CONTROLLER(id)) : NULL)

static __always_inline struct cgroup_subsys_state* css_in(struct css_set* memberships,
                                                          __u64 controller) {
  return (struct cgroup_subsys_state*)READ_ELEMENT(memberships, struct css_set, subsys, controller);
}

static __always_inline struct cgroup* cgroup_of_file(struct kernfs_open_file* file) {
  struct kernfs_node* node = BPF_CORE_READ(file, kn);
  struct kernfs_node* directory = HAS_FIELD(struct kernfs_node, parent)
                                      ? BPF_CORE_READ(node, parent)
                                      : BPF_CORE_READ(node, __parent);
  return BPF_CORE_READ(directory, priv);
}

static __always_inline struct resv_map* file_resv_map(struct inode* inode) {
  if (HAS_FIELD(struct hugetlbfs_inode_info, resv_map)) {
    return BPF_CORE_READ(CONTAINER_OF(inode, struct hugetlbfs_inode_info, vfs_inode), resv_map);
  }
  struct address_space* pages = FIELD(inode, i_mapping);
  return HAS_FIELD(struct address_space, i_private_data) ? BPF_CORE_READ(pages, i_private_data)
                                                         : BPF_CORE_READ(pages, private_data);
}

// By its blocks, since the unit of `nrpages` changed in 6.7.
static __always_inline __u64 file_used_pages(struct inode* inode) {
  return (BPF_CORE_READ(inode, i_blocks) << 9) >> BPF_CORE_READ(inode, i_blkbits);
}

static __always_inline struct hugetlbfs_sb_info* mount_of(struct inode* inode) {
  struct super_block* mount = FIELD(inode, i_sb);
  return BPF_CORE_READ(mount, s_fs_info);
}

static __always_inline struct dentry* dentry_of_alias(__u64 link) {
  return HAS_FIELD(struct dentry, d_u) ? CONTAINER_OF(link, struct dentry, d_u.d_alias)
                                       : CONTAINER_OF(link, struct dentry, d_alias);
}

// An open file keeps its opener's credentials, and fork gives the child new ones.
static __always_inline bool opened_by(struct vm_area_struct* vma, struct task_struct* task) {
  return BPF_CORE_READ(vma, vm_file, f_cred) == BPF_CORE_READ(task, real_cred);
}

static __always_inline bool mappings_may_be_changing(struct mm_struct* mm) {
  return !HAS_FIELD(struct rw_semaphore, count) ||
         (read_word((__u64)mm + OFFSET_OF(struct mm_struct, mmap_lock) +
                    OFFSET_OF(struct rw_semaphore, count)) &
          RWSEM_WRITER_LOCKED);
}

// From before a page is unmapped until it is back in the pool, but also during any other unmapping.
static __always_inline bool pages_may_be_leaving(struct mm_struct* mm) {
  return BPF_CORE_READ(mm, tlb_flush_pending.counter) != 0;
}

static __always_inline bool is_x86_64(void) { return HAS_FIELD(struct pt_regs, orig_ax); }

static __always_inline struct pt_regs* current_registers(void) {
  return (struct pt_regs*)bpf_task_pt_regs(bpf_get_current_task_btf());
}

// A digest of the system call that a task is in, or 0 once that has a result.
static __always_inline __u64 call_in_progress(struct pt_regs* regs) {
  if (!is_x86_64() || BPF_CORE_READ(regs, ax) != (__u64)-ENOSYS) {
    return 0;
  }
  return (BPF_CORE_READ(regs, si) ^ BPF_CORE_READ(regs, r10) << 24 ^ BPF_CORE_READ(regs, r8) << 44)
             << 8 |
         (__u8)BPF_CORE_READ(regs, orig_ax);
}

static __always_inline int current_syscall(void) {
  struct pt_regs* regs = current_registers();
  if (is_x86_64()) {
    return (int)regs->orig_ax;
  }
  return HAS_FIELD(struct pt_regs, syscallno) ? regs->syscallno : -1;
}
