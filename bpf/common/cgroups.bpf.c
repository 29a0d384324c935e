// Writes down a cgroup's path, since the cgroup may be gone by the time that userspace looks.
#include "common/cgroups.h"

#define NAME_SIZE 256

// Userspace deletes each name that it has read.
SPARSE_MAP(cgroup_names, __u32, struct hw_cgroup_name, 4096);

static const struct hw_cgroup_name kUnnamed;

struct path_walk {
  struct cgroup* cgroup;
  struct hw_cgroup_name* name;
};

static long append_level(__u32 level, struct path_walk* walk) {
  struct hw_cgroup_name* name = walk->name;
  struct cgroup* ancestor = ancestor_at(walk->cgroup, (int)level);
  struct kernfs_node* node = BPF_CORE_READ(ancestor, kn);
  if ((__u32)BPF_CORE_READ(node, id) == settings.root_cgroup) {
    name->inside = true;
    name->length = 0;
    return 0;
  }
  const __u64 length = *(volatile __u32*)&name->length;
  if (length >= HW_PATH_SIZE - NAME_SIZE) {
    return 1;
  }
  name->path[length] = '/';
  const long copied =
      bpf_probe_read_kernel_str(&name->path[length + 1], NAME_SIZE, BPF_CORE_READ(node, name));
  name->length = length + (copied > 1 ? copied : 0);
  return 0;
}

__noinline __u32 name_cgroup(__u64 address) {
  struct path_walk walk = {.cgroup = (struct cgroup*)address};
  const __u32 id = cgroup_id(walk.cgroup);
  if (bpf_map_lookup_elem(&cgroup_names, &id) ||
      bpf_map_update_elem(&cgroup_names, &id, &kUnnamed, BPF_NOEXIST) != 0) {
    return id;
  }
  walk.name = bpf_map_lookup_elem(&cgroup_names, &id);
  if (walk.name) {
    bpf_loop(BPF_CORE_READ((struct cgroup*)address, level) + 1, append_level, &walk, 0);
    __sync_lock_test_and_set(&walk.name->complete, true);
  }
  return id;
}
