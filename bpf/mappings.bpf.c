// Lists a process's hugetlb mappings, and notes whose are worth listing again.
#include "hugeward/mappings.h"

#include "cgroups.h"
#include "failures.h"
#include "placement.h"
#include "promises.h"

// Processes that may have promises, each with whether its mappings or nodes have changed.
SPARSE_MAP(mappers, __u32, __u32, 8192);

static __always_inline void mark_changed(__u32* changed) {
  __sync_lock_test_and_set(changed, true);
  announce(HW_MAPPINGS_CHANGED);
}

static __always_inline void mark_if_mapper(__u32 pid) {
  __u32* changed = bpf_map_lookup_elem(&mappers, &pid);
  if (changed) {
    mark_changed(changed);
  }
}

SEC("fexit")
int BPF_PROG(pages_mapped, struct inode* inode, __u64 from, __u64 to, void* vma, __u64 flags,
             long result) {
  if (promise_was_refused(result)) {
    refuse_promise(inode, from, to, flags, vma ? HW_OP_MMAP : HW_OP_SHMGET);
    return 0;
  }
  // An anonymous mmap comes here twice, the first time for a file without a mapping.
  if (!vma && (flags & VM_NORESERVE)) {
    return 0;
  }
  const __u32 pid = current_pid();
  const __u32 unchanged = false;
  __u32* changed = find_or_add(&mappers, &pid, &unchanged);
  if (changed) {
    mark_changed(changed);
  } else {
    count_lost_event();
  }
  return 0;
}

SEC("fexit")
int BPF_PROG(mapping_bound) {
  mark_if_mapper(current_pid());
  return 0;
}

SEC("fexit")
int BPF_PROG(task_bound) {
  mark_if_mapper(current_pid());
  return 0;
}

SEC("fexit")
int BPF_PROG(cpuset_changed, struct task_struct* task) {
  mark_if_mapper(task->tgid);
  return 0;
}

// A file's promise outlives its mapper, so no counter of the pool shows this.
SEC("raw_tp/sched_process_exit")
int BPF_PROG(task_exited) {
  if (bpf_get_current_task_btf()->signal->live.counter == 0) {
    mark_if_mapper(current_pid());
  }
  return 0;
}

SEC("raw_tp/cgroup_attach_task")
int BPF_PROG(task_moved, void* cgroup, void* path, struct task_struct* task) {
  mark_if_mapper(BPF_CORE_READ(task, tgid));
  return 0;
}

SEC("iter")
int list_mappings(struct bpf_iter__task_vma* ctx) {
  struct task_struct* task = ctx->task;
  struct vm_area_struct* vma = ctx->vma;
  if (!task || !vma || !(vma->vm_flags & VM_HUGETLB)) {
    return 0;
  }
  struct inode* inode = BPF_CORE_READ(vma, vm_file, f_inode);
  struct hw_mapping mapping = {.inode = (__u64)inode,
                               .address = (__u64)vma,
                               .anon_vma = (__u64)BPF_CORE_READ(vma, anon_vma),
                               .anon_root = (__u64)BPF_CORE_READ(vma, anon_vma, root),
                               .placement = placement_of(task, vma),
                               .pid = task->tgid,
                               .cgroup = name_cgroup((__u64)cgroup_of_task(task)),
                               .size = size_of_file(inode),
                               .shared = is_shared(vma),
                               .opener = opened_by(vma, task)};
  const __u64 from = page_index(vma, vma->vm_start, mapping.size);
  const __u64 to = page_index(vma, vma->vm_end, mapping.size);
  mapping.number = BPF_CORE_READ(inode, i_ino);
  mapping.first = from;
  mapping.pages = to - from;
  mapping.file_used = file_used_pages(inode);
  if (!mapping.shared) {
    mapping.promised = private_promised_pages(vma, from, to);
    mapping.for_copies = !(vma->vm_flags & VM_WRITE) && mapping.file_used > 0;
  } else if ((mapping.promised = file_promised_pages(inode))) {
    mapping.covered = pages_in_regions((__u64)file_resv_map(inode), from, to);
    mapping.foreign = other_promiser((__u64)inode, (__u64)TASK_CSS(task, hugetlb_cgrp_id)) != 0;
  }
  BPF_CORE_READ_STR_INTO(&mapping.comm, task, comm);
  bpf_seq_write(ctx->meta->seq, &mapping, sizeof(mapping));
  return 0;
}
