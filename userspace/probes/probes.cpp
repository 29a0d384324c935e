#include "probes/probes.hpp"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "host/hugetlb_memfd.hpp"
#include "hugeward/events.h"
#include "hugeward/ledger.h"
#include "probes/kernel_btf.hpp"

namespace hugeward {
namespace {

// Any sysfs has it, wherever the host's is mounted besides.
constexpr const char* kKernelBtfPath = "/sys/kernel/btf/vmlinux";

Bytes base_page_bytes() { return ::sysconf(_SC_PAGESIZE); }

bool applies(Precondition precondition, const Sysfs& sysfs, const Cgroupfs& cgroupfs) {
  switch (precondition) {
    case Precondition::several_nodes:
      return sysfs.nodes().size() > 1;
    case Precondition::unified_cgroups:
      return !cgroupfs.legacy();
    case Precondition::legacy_cgroups:
      return cgroupfs.legacy();
    default:
      return true;
  }
}

bool is_wanted(const Probe& probe, const std::set<Role>& roles, const ProbeExtras& extras) {
  return roles.contains(probe.role) || extras.names.contains(probe.name);
}

Skeleton skeleton_for(const std::set<Role>& roles, const ProbeExtras& extras) {
  const auto needs = [&](Role role) {
    return std::ranges::any_of(probe_table(), [&](const Probe& probe) {
      return probe.role == role && is_wanted(probe, roles, extras);
    });
  };
  if (needs(Role::trace)) {
    const hw_trace_filter none = HW_NO_FILTER;
    return std::memcmp(&extras.trace, &none, sizeof(none)) == 0 ? Skeleton::unfiltered_tracer
                                                                : Skeleton::tracer;
  }
  return needs(Role::guard) ? Skeleton::guardian : Skeleton::observer;
}

hw_settings settings_for(const Sysfs& sysfs, const Cgroupfs& cgroupfs) {
  hw_settings settings{};
  settings.base_page_shift = std::countr_zero(static_cast<std::uint64_t>(base_page_bytes()));
  settings.root_cgroup = cgroupfs.id("/").value_or(1);
  settings.legacy_cgroups = cgroupfs.legacy() ? 1 : 0;
  for (const NodeId node : sysfs.nodes()) {
    if (node >= HW_MASK_NODES) {
      throw Error("node {} is beyond the {} that the probes can tell apart", node,
                  int{HW_MASK_NODES});
    }
    settings.nodes |= std::uint64_t{1} << node;
  }
  settings.accounts = std::bit_ceil(std::clamp<std::size_t>(sysfs.nodes().size(), 2, 8) * 4096);
  return settings;
}

// Enough for all memory in pages of 2 MiB, for today's pools twice over, and for some to be added.
unsigned page_chunks_for(const Sysfs& sysfs) {
  Pages pages = Pages{1} << 15;
  for (const NodeMemory& node : sysfs.read_memory()) {
    pages += node.total >> 21;
  }
  for (const Pool& pool : sysfs.read_pools()) {
    pages += 2 * pool.capacity();
  }
  return static_cast<unsigned>(pages / HW_SLOTS_PER_CHUNK);
}

}  // namespace

std::uint32_t base_pages_of(PageSize size) { return size.bytes / base_page_bytes(); }

PageSize size_of_base_pages(std::uint32_t base_pages) { return {base_pages * base_page_bytes()}; }

Probes::Probes(const std::set<Role>& roles, const Sysfs& sysfs, const Cgroupfs& cgroupfs,
               const std::vector<std::string>& disabled, const ProbeExtras& extras)
    : skeleton_(skeleton_for(roles, extras)) {
  if (std::ranges::count(disabled, "all") > 0) {
    throw Error("it is turned off by --disable-probe=all");
  }
  check_bpf_is_allowed();
  object_.emplace(skeleton_);
  hw_settings settings = settings_for(sysfs, cgroupfs);
  settings.trace = extras.trace;
  Choices choices;
  std::string kernel_types;
  {
    const KernelBtf btf(kKernelBtfPath, names_in(object_->types()));
    kernel_types = btf.excerpt();
    settings.reserve_returns_count = btf.returns_long("hugetlb_reserve_pages") ? 1 : 0;
    settings.allocator_has_mm = btf.parameters_of("__alloc_hugetlb_folio") == 4 ? 1 : 0;
    for (const Probe& probe : probe_table()) {
      if (!is_wanted(probe, roles, extras) || !applies(probe.precondition, sysfs, cgroupfs)) {
        continue;
      }
      const std::uint32_t function = btf.function_for(probe);
      if (std::ranges::count(disabled, probe.name) > 0) {
        give_up(probe, "it is turned off by --disable-probe");
      } else if (function == 0 && !probe.functions.empty()) {
        give_up(probe, fmt::format("the kernel has no {} that fits", probe.functions.front().name));
      } else {
        choices.push_back({&probe, {probe.program, function}});
      }
    }
  }
  const unsigned page_chunks = object_->has_ledger() ? page_chunks_for(sysfs) : 0;
  load(std::move(choices), settings, {page_chunks, extras.ring_bytes}, kernel_types);
  find_pools(sysfs.sizes());
  attach();
}

void Probes::load(Choices choices, const hw_settings& settings, MapSizes sizes,
                  std::string_view kernel_types) {
  const auto load_together = [&](const Choices& some) {
    std::vector<ProgramChoice> programs;
    std::ranges::transform(some, std::back_inserter(programs), &Choices::value_type::second);
    object_->load(settings, sizes, kernel_types, programs);
  };
  try {
    load_together(choices);
  } catch (const Error&) {
    // Loading is all or nothing, so only trying each alone finds those at fault.
    std::erase_if(choices, [&](const auto& choice) {
      try {
        object_.emplace(skeleton_);
        load_together({choice});
        return false;
      } catch (const Error& error) {
        give_up(*choice.first, error.what());
        return true;
      }
    });
    object_.emplace(skeleton_);
    load_together(choices);
  }
  for (const auto& [probe, choice] : choices) {
    working_.emplace(probe->name, probe);
  }
}

void Probes::find_pools(const std::vector<PageSize>& sizes) {
  if (!has("pools")) {
    throw Error("{}: {}", gaps_.front().source, gaps_.front().cause);
  }
  for (const PageSize size : sizes) {
    const Fd file = hugetlb_memfd("hugeward", size);
    hw_pool_query query{.fd = static_cast<__u64>(file.get())};
    if (!file || !run("pools", query) || query.hstate == 0) {
      throw Error("cannot find the kernel's {} pool: {}", size.name(), errno_text());
    }
    hstates_[size] = query.hstate;
    __u64& first = state().first_hstate;
    first = first == 0 ? query.hstate : std::min(first, query.hstate);
  }
}

void Probes::attach() {
  // In the table's order: no page may enter the ledger before it can be seen to leave.
  for (const Probe& probe : probe_table()) {
    const bool on_demand = probe.role == Role::look || probe.role == Role::keepers;
    if (on_demand || !has(probe.name) || working_.at(probe.name) != &probe) {
      continue;
    }
    if (bpf_link* link = bpf_program__attach(program(probe.name))) {
      links_.emplace_back(link, bpf_link__destroy);
    } else {
      give_up(probe, "the kernel refuses to attach it: " + errno_text());
    }
  }
}

void Probes::give_up(const Probe& probe, std::string cause) {
  working_.erase(probe.name);
  missing_.insert(probe.name);
  gaps_.push_back({fmt::format("probe {}", probe.name), std::move(cause), std::string(probe.lost),
                   "unless it was turned off, --log.level=debug shows the kernel's reason"});
}

std::map<std::string, bool> Probes::attached() const {
  std::map<std::string, bool> states;
  for (const auto& [name, probe] : working_) {
    states.emplace(name, true);
  }
  for (const std::string_view name : missing_) {
    states.emplace(name, false);
  }
  return states;
}

std::uint64_t Probes::events_lost() const {
  return std::atomic_ref(state().events_lost).load() + skipped_runs_;
}

void Probes::count_skipped_runs() {
  std::uint64_t skipped = 0;
  for (const auto& [name, probe] : working_) {
    bpf_prog_info info{};
    __u32 size = sizeof(info);
    if ((probe->role == Role::watch || probe->role == Role::trace) &&
        bpf_obj_get_info_by_fd(bpf_program__fd(program(name)), &info, &size) == 0) {
      skipped += info.recursion_misses;
    }
  }
  skipped_runs_ = std::max(skipped_runs_, skipped);
}

bpf_program* Probes::program(std::string_view probe) const {
  return object_->program(working_.at(probe)->program);
}

bool Probes::run(std::string_view probe, void* context, std::size_t size) const {
  bpf_test_run_opts options{};
  options.sz = sizeof(options);
  options.ctx_in = context;
  options.ctx_size_in = size;
  return bpf_prog_test_run_opts(bpf_program__fd(program(probe)), &options) == 0;
}

}  // namespace hugeward
