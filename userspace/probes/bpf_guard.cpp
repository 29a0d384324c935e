#include "probes/bpf_guard.hpp"

#include <span>

#include "probes/records.hpp"

namespace hugeward {
namespace {

#if defined(__x86_64__) || defined(__aarch64__)
constexpr bool kKnowsRegisters = true;
#else
constexpr bool kKnowsRegisters = false;
#endif

}  // namespace

BpfGuard::BpfGuard(const ProbeSet& probes, const Kernel& kernel)
    : probes_(probes),
      kernel_(kernel),
      settings_(probes.maps().guard_settings),
      pods_(probes.maps().guard_pods),
      adoption_(probes.programs().guard_adopt) {
  if (!kKnowsRegisters) {
    throw Error("it works only on x86-64 and arm64");
  }
  // The guard would refuse by wrong counts without any one of these.
  const std::set<std::string_view> ledger{"census", "sweep", "charge", "uncharge"};
  for (const Probe& probe : probe_table()) {
    if ((probe.purposes == std::set{Purpose::guard} || ledger.contains(probe.name)) &&
        !probes.has(probe.name)) {
      throw Error("probe {} is not attached", probe.name);
    }
  }
}

void BpfGuard::set_reserved(PageSize size, const std::map<NodeId, Pages>& reserved) {
  hw_guard_pool pool{.hstate = probes_.hstate(size), .shift = size.shift()};
  for (const auto& [node, pages] : reserved) {
    if (node < HW_MASK_NODES) {
      std::span(pool.reserved)[node] = pages;
    }
  }
  const BpfMap<std::uint32_t, hw_guard_pool> pools(probes_.maps().guard_pools);
  pools.set(size.shift(), pool);
  if (size == probes_.default_size()) {
    pools.set(0, pool);
  }
}

GuardGroups BpfGuard::groups() const {
  const hw_guard_settings settings = settings_.at(0);
  return {settings.pods, settings.system, settings.kube, settings.dry_run != 0};
}

void BpfGuard::set_groups(const GuardGroups& groups) {
  settings_.set(0, {groups.pods, groups.system, groups.kube, groups.dry_run ? 1U : 0U});
}

std::set<CgroupId> BpfGuard::known_pods() const {
  std::set<CgroupId> known;
  for (const auto& [cgroup, root] : pods_.entries()) {
    known.insert(cgroup);
  }
  return known;
}

GuardRefusals BpfGuard::refusals() const {
  const auto state = BpfMap<std::uint32_t, hw_guard_state>(probes_.maps().guard_state).at(0);
  return {static_cast<std::int64_t>(state.refusals), value_of(state.last)};
}

}  // namespace hugeward
