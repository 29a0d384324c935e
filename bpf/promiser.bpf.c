// Names the cgroup that a file's promise is charged to.
#include "cgroups.h"
#include "promises.h"

__noinline __u32 other_promiser(__u64 inode, __u64 css) {
  struct cgroup_subsys_state* promiser = promiser_css((struct inode*)inode);
  return promiser && (__u64)promiser != css ? name_cgroup((__u64)BPF_CORE_READ(promiser, cgroup))
                                            : 0;
}
