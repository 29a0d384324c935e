// Reports the cgroups whose limits change, and those that are removed.
#include "common/tenants.h"

static __always_inline void report_cgroup(__u32 id) {
  struct hw_cgroup_event event = {.kind = HW_EVENT_CGROUP, .cgroup = id};
  send_event(&event, sizeof(event));
}

SEC("fexit/hugetlb_cgroup_write_dfl")
int BPF_PROG(limit_written, struct kernfs_open_file* file) {
  report_cgroup(name_cgroup((__u64)cgroup_of_file(file)));
  return 0;
}

SEC("fentry/hugetlb_cgroup_css_offline")
int BPF_PROG(limits_removed, struct cgroup_subsys_state* css) {
  const __u32 id = cgroup_id(BPF_CORE_READ(css, cgroup));
  if (bpf_map_lookup_elem(&watched_cgroups, &id)) {
    report_cgroup(id);
  }
  return 0;
}

SEC("raw_tp/cgroup_rmdir")
int BPF_PROG(cgroup_removed, struct cgroup* cgroup) {
  const __u32 id = cgroup_id(cgroup);
  if (bpf_map_delete_elem(&watched_cgroups, &id) == 0) {
    report_cgroup(id);
  }
  return 0;
}
