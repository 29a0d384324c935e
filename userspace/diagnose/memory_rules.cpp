#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "diagnose/lookup.hpp"
#include "diagnose/phrases.hpp"
#include "diagnose/rules.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

// This is the kubelet's default eviction threshold. On a small NUMA node a tenth of the memory
// would be too low, because the kernel's watermarks alone keep more than that free.
constexpr Bytes kLeastMemory = Bytes{100} << 20;
constexpr std::chrono::hours kOomKillStands{1};

// Free pages that no reservation and no promise needs.
Pages idle_on(const Claims& claims, NodeId node) {
  return std::min(claims.spare({node}), claims.unreserved({node}));
}

void find_memory_cap(const Snapshot& snapshot, const std::string& cgroup, Findings& findings) {
  const auto found = snapshot.cgroups.find(cgroup);
  const CgroupMemory memory = found == snapshot.cgroups.end()
                                  ? CgroupMemory{}
                                  : found->second.memory.value_or(CgroupMemory{});
  if (!memory.limit) {
    return;
  }
  const Bytes needed = memory.used - memory.reclaimable;
  const bool killed = memory.oom_kills > 0 &&
                      snapshot.time - memory.last_oom_kill.value_or(snapshot.time) < kOomKillStands;
  if (!killed && needed < *memory.limit - *memory.limit / 20) {
    return;
  }
  const std::string kills = fmt::format("has had {} OOM kill{}, and ", memory.oom_kills,
                                        memory.oom_kills == 1 ? "" : "s");
  findings.push_back(
      {finding_kind("reserved_cgroup_pressure"),
       {},
       {},
       printable(cgroup),
       fmt::format("reserved cgroup {} {}uses {} of its memory limit of {}", printable(cgroup),
                   killed ? kills : "", phrase::amount(std::max<Bytes>(needed, 0)),
                   phrase::amount(*memory.limit)),
       "an enforced reservation is also a cap, however much the machine has free: raise it, or "
       "take the cgroup out of --enforce-node-allocatable"});
}

void find_hugepage_cap(const Snapshot& snapshot, const std::string& cgroup, PageSize size,
                       Findings& findings) {
  const Limits limits = limits_of(snapshot, cgroup, size);
  const Charges charges = charges_of(snapshot, cgroup, size);
  const Reservation& reservation = snapshot.budget.of(size);
  const Pages reserved =
      cgroup == snapshot.layout.system ? reservation.total - reservation.kube : reservation.kube;
  const bool on_mapping = limits.map && charges.committed >= *limits.map;
  const std::optional<Pages> limit = on_mapping ? limits.map : limits.touch;
  const Pages charged = on_mapping ? charges.committed : charges.used;
  // The kubelet writes 0 for every size that it has no reservation for.
  if (!limit || charged < *limit || (*limit == 0 && reserved == 0)) {
    return;
  }
  findings.push_back(
      {finding_kind("reserved_cgroup_pressure"),
       {},
       size,
       printable(cgroup),
       fmt::format("reserved cgroup {} is at its cap of {} ({}), with {} reserved for it",
                   printable(cgroup), phrase::pages(*limit, size),
                   phrase::limit_file(size, on_mapping), reserved),
       "an enforced reservation is also a cap, so its daemons cannot get another page: raise the "
       "reservation and the limit if they may grow"});
}

void find_caps(const Snapshot& snapshot, const std::string& cgroup, Findings& findings) {
  find_memory_cap(snapshot, cgroup, findings);
  for (const Pool& pool : snapshot.pools) {
    find_hugepage_cap(snapshot, cgroup, pool.size, findings);
  }
}

}  // namespace

void judge_reserved_cgroups(const Snapshot& snapshot, Findings& findings) {
  find_caps(snapshot, snapshot.layout.system, findings);
  if (snapshot.layout.kube != snapshot.layout.system) {
    find_caps(snapshot, snapshot.layout.kube, findings);
  }
}

void judge_node_memory(const std::vector<Claims>& pools, const NodeMemory& node,
                       Findings& findings) {
  Bytes ordinary = node.total;
  for (const Claims& claims : pools) {
    ordinary -= claims.pool().size.bytes_of(claims.capacity(node.node) + claims.surplus(node.node));
  }
  const Bytes available = node.free + node.reclaimable;
  const Bytes enough = std::max(ordinary / 10, kLeastMemory);
  if (available >= enough) {
    return;
  }
  Bytes idle = 0;
  std::vector<std::string> by_size;
  for (const Claims& claims : pools) {
    if (const Pages pages = idle_on(claims, node.node); pages > 0) {
      idle += claims.pool().size.bytes_of(pages);
      by_size.push_back(phrase::pages(pages, claims.pool().size));
    }
  }
  if (idle < enough) {
    return;
  }
  findings.push_back(
      {finding_kind("pool_starves_memory"),
       {node.node},
       {},
       "",
       fmt::format(
           "node {} has only {} of its {} of ordinary memory left, while {} sits idle there "
           "in {}",
           node.node, phrase::amount(available), phrase::amount(ordinary), phrase::amount(idle),
           phrase::list(by_size)),
       fmt::format(
           "idle hugepages are never reclaimed, so OOM kills can follow: shrink the pool of "
           "node {}, or move work off it",
           node.node)});
}

}  // namespace hugeward
