// Lists a process's hugetlb mappings.
#include "hugeward/mappings.h"

#include "common/cgroups.h"
#include "common/placement.h"
#include "common/promises.h"

SEC("iter/task_vma")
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
    mapping.foreign = other_promiser((__u64)inode, (__u64)hugetlb_css(task)) != 0;
  }
  BPF_CORE_READ_STR_INTO(&mapping.comm, task, comm);
  bpf_seq_write(ctx->meta->seq, &mapping, sizeof(mapping));
  return 0;
}
