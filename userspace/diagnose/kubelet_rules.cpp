#include <fmt/core.h>

#include "diagnose/lookup.hpp"
#include "diagnose/phrases.hpp"
#include "diagnose/rules.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

void find_gone_pages(const Claims& claims, const MemoryManagerPool& plan, Findings& findings) {
  const Pages free = claims.free(plan.node);
  if (plan.free <=
      free + claims.used(plan.node, Group::held) + claims.pool().room_to_overcommit()) {
    return;
  }
  const NodeSet node{plan.node};
  findings.push_back(
      {finding_kind("memory_manager_mismatch"), node, plan.size, "",
       phrase::clauses(
           {fmt::format("the Memory Manager counts {} as free on node {}, which has {}",
                        phrase::pages(plan.free, plan.size), plan.node, phrase::only(free)),
            phrase::with_suffix(phrase::users(claims.snapshot(), plan.size, node), " there")}),
       "it sees only Guaranteed pods, and will admit one that then fails: make the other pods "
       "Guaranteed, and put the host's pages into the kubelet's reservedMemory"});
}

std::string stale_capacity(const Claims& claims, const KubeletState& kubelet) {
  const Pool& pool = claims.pool();
  const auto then = kubelet.capacity_at_start.find(pool.size);
  if (then == kubelet.capacity_at_start.end() || then->second == pool.capacity()) {
    return "";
  }
  return fmt::format("the kubelet started with a pool of {}, which now has {}",
                     phrase::pages(then->second, pool.size), pool.capacity());
}

// The kubelet sets a limit between allocatable and capacity, so any other value is out of date.
// Only kubepods is checked, because on another cgroup any limit may be intended.
std::string stale_limit(const Claims& claims) {
  const Snapshot& snapshot = claims.snapshot();
  const Pool& pool = claims.pool();
  const std::string& pods = snapshot.layout.pods;
  const std::optional<Pages> limit = limits_of(snapshot, pods, pool.size).touch;
  const Pages offered = allocatable(pool.capacity(), claims.reserved({}));
  if (!limit || !pods.contains("kubepods") || !snapshot.budget.complete ||
      (*limit >= offered && *limit <= pool.capacity() + pool.surplus() + pool.overcommit)) {
    return "";
  }
  return fmt::format("{} is limited to {}, but the pool now has {} allocatable", printable(pods),
                     phrase::pages(*limit, pool.size), offered);
}

}  // namespace

void judge_kubelet(const Claims& claims, Findings& findings) {
  const std::optional<KubeletState>& kubelet = claims.snapshot().kubelet;
  const PageSize size = claims.pool().size;
  std::string stale = stale_limit(claims);
  if (kubelet) {
    stale = phrase::clauses({stale, stale_capacity(claims, *kubelet)});
    for (const MemoryManagerPool& plan : kubelet->memory_manager) {
      if (plan.size == size) {
        find_gone_pages(claims, plan, findings);
      }
    }
  }
  if (!stale.empty()) {
    findings.push_back({finding_kind("limit_stale"),
                        {},
                        size,
                        "",
                        stale,
                        "pods can be admitted for pages that they cannot get: restart the kubelet "
                        "after each resize of a pool, or size the pool before it starts"});
  }
}

}  // namespace hugeward
