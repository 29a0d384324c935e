// Lists the open descriptors of hugetlbfs files.
#include <linux/magic.h>

#include "common/cgroups.h"
#include "hugeward/keepers.h"

SEC("iter/task_file")
int list_descriptors(struct bpf_iter__task_file* ctx) {
  struct task_struct* task = ctx->task;
  struct file* file = ctx->file;
  if (!task || !file || file->f_inode->i_sb->s_magic != HUGETLBFS_MAGIC) {
    return 0;
  }
  struct hw_descriptor descriptor = {
      .inode = (__u64)BPF_CORE_READ(file, f_inode),
      .pid = task->tgid,
      .cgroup = name_cgroup((__u64)cgroup_of_task(task)),
      .opener = BPF_CORE_READ(file, f_cred) == BPF_CORE_READ(task, real_cred)};
  BPF_CORE_READ_STR_INTO(&descriptor.comm, task, group_leader, comm);
  bpf_seq_write(ctx->meta->seq, &descriptor, sizeof(descriptor));
  return 0;
}
