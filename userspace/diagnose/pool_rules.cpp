#include <fmt/core.h>

#include <algorithm>

#include "diagnose/lookup.hpp"
#include "diagnose/phrases.hpp"
#include "diagnose/rules.hpp"
#include "model/text.hpp"
#include "model/verdict.hpp"

namespace hugeward {
namespace {

bool planned_full(const Snapshot& snapshot, PageSize size, NodeId node) {
  return snapshot.kubelet &&
         std::ranges::any_of(snapshot.kubelet->memory_manager, [&](const MemoryManagerPool& plan) {
           return plan.node == node && plan.size == size && plan.assigned > 0 && plan.free == 0;
         });
}

// Whether the other nodes have a page that is neither promised nor reserved.
bool others_have_some_to_give(const Claims& claims, NodeId full) {
  const Pool& pool = claims.pool();
  const Pages owed_elsewhere = claims.unclaimed({}) - claims.unclaimed(full);
  return claims.left_for_owners({}) - claims.used(full, Group::held) > owed_elsewhere &&
         pool.free() > pool.promised && std::ranges::any_of(pool.nodes, [&](const NodePool& share) {
           return share.free > 0 &&
                  share.free + share.used[Group::held] > claims.unclaimed(share.node);
         });
}

// Whether anybody needs a page from this NUMA node rather than from another, or lately did.
bool is_depended_on(const Claims& claims, NodeId node) {
  const Snapshot& snapshot = claims.snapshot();
  const Pool& pool = claims.pool();
  const auto waits = [&](const Promise& promise) {
    const NodeSet& allowed = promise.placement.allowed;
    return claims.is_confined(promise) && allowed.contains(node) && pool.free_on(allowed) == 0;
  };
  const auto was_refused = [&](const Failure& failure) {
    const Verdict verdict = verdict_of(failure, snapshot.time);
    return failure.size == pool.size && failure.cause == Cause::node_exhausted &&
           failure.placement.allowed.contains(node) &&
           (verdict == Verdict::fatal || verdict == Verdict::fell_back);
  };
  const auto spilled = [&](const Spill& spill) {
    return spill.size == pool.size && spill.wanted == node;
  };
  return claims.unclaimed(node) > claims.used(node, Group::held) ||
         std::ranges::any_of(promises_of(snapshot), waits) ||
         std::ranges::any_of(snapshot.failures, was_refused) ||
         std::ranges::any_of(snapshot.spills, spilled);
}

void find_exhausted(const Claims& claims, const NodePool& share, Findings& findings) {
  const Pool& pool = claims.pool();
  if (share.free > 0 || pool.room_to_overcommit() > 0 ||
      allocatable(share.capacity, claims.reserved(share.node)) == 0 ||
      planned_full(claims.snapshot(), pool.size, share.node) ||
      !others_have_some_to_give(claims, share.node) || !is_depended_on(claims, share.node)) {
    return;
  }
  const NodeSet node{share.node};
  findings.push_back(
      {finding_kind("node_exhausted"), node, pool.size, "",
       phrase::clauses(
           {fmt::format("node {} has no free {} page, while {}", share.node, pool.size.name(),
                        phrase::free_outside(pool, node)),
            phrase::with_suffix(phrase::users(claims.snapshot(), pool.size, node), " there")}),
       fmt::format("a process confined to node {0} will fail, and others will get remote pages: "
                   "move a workload off node {0}, or give it more of the pool",
                   share.node)});
}

void find_promise_at_risk(const Claims& claims, const NodeSet& nodes, Findings& findings) {
  const Pool& pool = claims.pool();
  const Pages promised = claims.promised_within(nodes);
  const Pages free = pool.free_on(nodes);
  Placement reasons;
  std::vector<Victim> victims;
  const std::string promisees =
      phrase::promisees(claims.snapshot(), pool.size, [&](const Promise& promise) {
        const bool at_risk =
            claims.is_confined(promise) && nodes.includes(promise.placement.allowed);
        reasons.by_cpuset |= at_risk && promise.placement.by_cpuset;
        reasons.by_policy |= at_risk && promise.placement.by_policy;
        if (at_risk) {
          victims.push_back(victim_of(promise.workload, Cause::node_exhausted, promise.placement));
        }
        return at_risk;
      });
  findings.push_back(
      {finding_kind("promise_at_risk"), nodes, pool.size, "",
       phrase::clauses(
           {fmt::format(
                "SIGBUS is coming on {}: processes confined there ({}) have yet to touch {}, "
                "with {} free",
                phrase::nodes(nodes), phrase::confinement(reasons),
                phrase::pages(promised, pool.size), phrase::only(free)),
            promisees,
            phrase::with_suffix(phrase::users(claims.snapshot(), pool.size, nodes), " there"),
            phrase::free_outside(pool, nodes)}),
       fmt::format("free or add {} on {} before they are touched, or widen the {}",
                   phrase::pages(promised - free - pool.room_to_overcommit(), pool.size),
                   phrase::nodes(nodes), phrase::confinement(reasons)),
       std::move(victims)});
}

void find_short(const Claims& claims, const ShortRequest& request, Findings& findings) {
  const PageSize size = claims.pool().size;
  const Pages given = claims.capacity(request.node);
  if (given >= request.asked) {
    return;
  }
  findings.push_back(
      {finding_kind("pool_short"), as_set(request.node), size, request.at_boot ? "boot" : "",
       fmt::format("{} has only {} of the {} that {} asked for", phrase::place(request.node), given,
                   phrase::pages(request.asked, size),
                   request.at_boot ? "the boot line" : "a write to nr_hugepages"),
       request.at_boot
           ? "ask for no more than the memory can hold, or write the number to nr_hugepages again"
           : "the kernel found too little contiguous memory: ask for fewer, write 1 to "
             "/proc/sys/vm/compact_memory and try again, or put hugepages= on the boot line"});
}

void find_orphans(const Claims& claims, Findings& findings) {
  const PageSize size = claims.pool().size;
  phrase::Tally keepers;
  Orphan all;
  for (const Orphan& orphan : claims.snapshot().orphans) {
    if (orphan.size == size) {
      keepers.add(printable(orphan.name), orphan.used + orphan.promised);
      all.used += orphan.used;
      all.promised += orphan.promised;
    }
  }
  if (keepers.empty()) {
    return;
  }
  findings.push_back(
      {finding_kind("orphaned_pages"),
       {},
       size,
       "",
       fmt::format("files or segments that no process has mapped or open keep {} ({} used, {} "
                   "promised): {}",
                   phrase::pages(all.used + all.promised, size), all.used, all.promised,
                   keepers.text("keeps")),
       "remove those that no program will come back for; `hugeward who` prints the commands"});
}

}  // namespace

void judge_pool(const Claims& claims, Findings& findings) {
  for (const NodeSet& nodes : claims.overpromised()) {
    find_promise_at_risk(claims, nodes, findings);
  }
  for (const ShortRequest& request : claims.pool().short_requests) {
    find_short(claims, request, findings);
  }
  find_orphans(claims, findings);
  for (const NodePool& share : claims.pool().nodes) {
    find_exhausted(claims, share, findings);
  }
}

}  // namespace hugeward
