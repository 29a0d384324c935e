#include "probes/probe_table.hpp"

#include <fmt/ranges.h>

#include <set>

#include "model/error.hpp"

namespace hugeward {
namespace {

constexpr std::string_view kExactUse =
    "allocations, spills, refused calls of fallocate, and the use of cgroups without the "
    "hugetlb controller";
constexpr std::string_view kLimitChange = "prompt notice of changed limits";
constexpr std::string_view kConfinement = "prompt notice of a new confinement";
constexpr std::string_view kKeepers = "the keepers of pages";
constexpr std::string_view kGuard = "the guard";

}  // namespace

const std::vector<Probe>& probe_table() {
  using enum Role;
  using enum Precondition;
  // clang-format off
  // Where the first exists, the second only wraps it, and faults go round the wrapper.
  static const std::vector<KernelFunction> kCharge{
      {"__alloc_hugetlb_folio", 4}, {"alloc_hugetlb_folio", 3}, {"alloc_huge_page", 3}};
  static const std::vector<KernelFunction> kUncharge{
      {"hugetlb_cgroup_uncharge_folio", 3}, {"hugetlb_cgroup_uncharge_page", 3}};
  static const std::vector<KernelFunction> kMigrate{{"hugetlb_cgroup_migrate", 2}};
  static const std::vector<KernelFunction> kFault{{"hugetlb_fault", 4}};
  static const std::vector<KernelFunction> kPromise{{"hugetlb_reserve_pages", 5}};
  static const std::vector<KernelFunction> kEachMapping{{"bpf_iter_task_vma"}};
  static const std::vector<Probe> kTable{
      {"pools", "find_pool", look, nothing, {}, "everything that BPF gives"},
      {"census", "take_census", look, nothing, {}, kExactUse},
      {"mappings", "list_mappings", look, nothing, kEachMapping, "who has been promised pages"},
      {"uncharge", "page_freed", watch, nothing, kUncharge, kExactUse},
      {"migrate", "page_migrated", watch, nothing, kMigrate,
       "the group of pages that have just migrated"},
      {"charge", "page_taken", watch, nothing, kCharge, kExactUse},
      {"fault", "fault_ended", watch, nothing, kFault, "refused faults"},
      {"promise", "pages_mapped", watch, nothing, kPromise,
       "refused mmap and shmget, and prompt notice of promises"},
      {"resize", "pool_resized", watch, nothing,
       {{"__nr_hugepages_store_common", 5}}, "resizes that got fewer pages than they asked for"},
      {"exit", "task_exited", watch, nothing, {}, "prompt notice that a mapper has exited"},
      {"move", "task_moved", watch, nothing, {},
       "prompt notice that a mapper has changed its cgroup"},
      {"mbind", "mapping_bound", watch, several_nodes,
       {{"do_mbind"}, {"kernel_mbind"}, {"__x64_sys_mbind"}, {"__arm64_sys_mbind"}}, kConfinement},
      {"mempolicy", "task_bound", watch, several_nodes,
       {{"do_set_mempolicy"}, {"__x64_sys_set_mempolicy"}, {"__arm64_sys_set_mempolicy"}},
       kConfinement},
      {"cpuset", "cpuset_changed", watch, several_nodes, {{"mpol_rebind_task", 2}}, kConfinement},
      {"limit", "limit_written", watch, unified_cgroups,
       {{"hugetlb_cgroup_write_dfl", 4}}, kLimitChange},
      {"limit", "limit_written", watch, legacy_cgroups,
       {{"hugetlb_cgroup_write_legacy", 4}}, kLimitChange},
      {"controller", "limits_removed", watch, unified_cgroups,
       {{"hugetlb_cgroup_css_offline", 1}}, kLimitChange},
      {"rmdir", "cgroup_removed", watch, nothing, {}, "prompt notice of removed cgroups"},
      {"files", "list_files", keepers, nothing, {}, "orphaned files and segments"},
      {"pages", "list_pages", keepers, nothing, {}, kKeepers},
      {"descriptors", "list_descriptors", keepers, nothing, {{"bpf_iter_task_file"}}, kKeepers},
      {"trace-fork", "trace_fork", trace, nothing,
       {{"btf_trace_sched_process_fork"}}, "a command's children"},
      {"trace-mapping", "trace_mapping", trace, nothing, kPromise, "mappings and their failures"},
      {"trace-fault-end", "trace_fault_end", trace, nothing, kFault, "faults and their failures"},
      {"trace-fault-start", "trace_fault_start", trace, nothing, kFault,
       "faults and their failures"},
      {"trace-charge", "trace_charge", trace, nothing, kCharge,
       "charges, spills, faults and failures"},
      {"trace-free", "trace_free", trace, nothing, kUncharge, "frees"},
      {"trace-migration", "trace_migration", trace, nothing, kMigrate, "migrations"},
      {"guard-unmap", "guard_unmap", guard, nothing, {{"hugetlb_vm_op_close", 1}}, kGuard},
      {"guard-truncate", "guard_truncate", guard, nothing,
       {{"hugetlb_unreserve_pages", 4}}, kGuard},
      {"guard-split", "guard_split", guard, nothing, {{"hugetlb_vm_op_open", 1}}, kGuard},
      {"guard-page", "guard_page", guard, nothing, kCharge, kGuard},
      {"guard-promise", "guard_promise", guard, nothing, kPromise, kGuard},
      {"guard-adopt", "guard_adopt", guard, nothing, kEachMapping, kGuard},
      {"guard-shmget", "guard_shmget", guard, nothing, {{"security_shm_alloc", 1}}, kGuard},
      {"guard-mmap", "guard_mmap", guard, nothing, {{"security_mmap_file", 3}}, kGuard},
  };
  // clang-format on
  return kTable;
}

void check_probe_name(std::string_view name) {
  std::set<std::string_view> names{"all"};
  for (const Probe& probe : probe_table()) {
    names.insert(probe.name);
  }
  if (!names.contains(name)) {
    throw Error("\"{}\" is not one of {}", name, fmt::join(names, ", "));
  }
}

}  // namespace hugeward
