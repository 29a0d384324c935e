#include "policy/hold.hpp"

#include <algorithm>
#include <utility>

#include "diagnose/claims.hpp"
#include "diagnose/lookup.hpp"

namespace hugeward {
namespace {

constexpr Bytes kHoldStep = Bytes{1} << 30;
constexpr Bytes kGigantic = Bytes{256} << 20;

Pages held_on(const PagesByPlace& held, PageSize size, NodeId node) {
  const auto found = held.find({size, node});
  return found == held.end() ? 0 : found->second;
}

// The pool as it would be with nothing held. Planning from there makes the target independent of
// what is held now.
Pool as_if_released(Pool pool, const PagesByPlace& held) {
  for (NodePool& share : pool.nodes) {
    Pages left = held_on(held, pool.size, share.node);
    // Without BPF and the hugetlb controller, held pages cannot be told from others.
    for (const Group group : {Group::held, Group::unknown}) {
      const Pages pages = std::min(left, share.used[group]);
      share.used[group] -= pages;
      share.free += pages;
      left -= pages;
    }
  }
  return pool;
}

Pages wanted_on(const Claims& claims, const NodePool& share, Pages held) {
  const Where where = claims.pool().nodes.size() == 1 ? Where() : share.node;
  // Pages of unknown origin may be the owners', so we hold no more because of them. But they may
  // also be pages that a pod is taking right now, so we give none back because of them either.
  const Pages surely_unclaimed = claims.unclaimed(where);
  const Pages perhaps_unclaimed = claims.reserved(where) - claims.used_by_owners(where);
  const Pages wanted = std::max(surely_unclaimed, std::min(held, perhaps_unclaimed));
  // Pages that still count as held belong to a previous agent's hold, which is about to end.
  return std::max<Pages>(wanted - share.used[Group::held], 0);
}

// An unplaced promise belongs to no known process and may need any node, so every node must keep
// room for all of them. A recent one is probably about to be listed with its process. It therefore
// stops us from taking more pages, but only a lasting one makes us give pages back.
void add_hold_targets(const Snapshot& snapshot, Pool pool, const PagesByPlace& held,
                      Pages lasting_unplaced, std::vector<HoldTarget>& targets) {
  const Reservation& reservation = snapshot.budget.of(pool.size);
  const Pages unplaced = unplaced_promises(snapshot, pool);
  for (NodePool& share : pool.nodes) {
    const Pages reserved = pool.nodes.size() == 1 ? reservation.total : reservation.on(share.node);
    const Pages held_now = held_on(held, pool.size, share.node);
    if (reserved == 0 && held_now == 0) {
      continue;
    }
    const Claims claims(snapshot, pool);
    const auto spare_after = [&](Pages promises) {
      return std::clamp<Pages>(share.free - claims.promised_within({share.node}) - promises, 0,
                               claims.spare({share.node}));
    };
    const Pages may_stay = spare_after(lasting_unplaced) + claims.kept_meanwhile();
    const Pages spare = std::max(spare_after(unplaced), std::min(held_now, may_stay));
    const Pages pages = std::min(wanted_on(claims, share, held_now), spare);
    targets.push_back({pool.size, share.node, pages, share.free - spare, pool.promised});
    share.free -= pages;
  }
}

}  // namespace

std::vector<HoldTarget> hold_targets(const Snapshot& snapshot, const PagesByPlace& held,
                                     const std::map<PageSize, Pages>& lasting_unplaced) {
  std::vector<HoldTarget> targets;
  for (const Pool& pool : snapshot.pools) {
    const bool may_be_listed = snapshot.promises && lasting_unplaced.contains(pool.size);
    add_hold_targets(snapshot, as_if_released(pool, held), held,
                     may_be_listed ? lasting_unplaced.at(pool.size) : pool.promised, targets);
  }
  return targets;
}

std::optional<HoldTarget> next_hold_step(const std::vector<HoldTarget>& targets,
                                         const PagesByPlace& held, bool may_take_gigantic) {
  for (const HoldTarget& target : targets) {
    if (target.pages < held_on(held, target.size, target.node)) {
      return target;
    }
  }
  for (HoldTarget step : targets) {
    const Pages now = held_on(held, step.size, step.node);
    if (step.pages > now && (may_take_gigantic || step.size.bytes < kGigantic)) {
      step.pages = std::min(step.pages, now + step.size.pages_for(kHoldStep));
      return step;
    }
  }
  return std::nullopt;
}

Pages LastingCount::add(Pages pages, Instant now) {
  least_ = std::min(least_, pages);
  lasting_ = std::min(lasting_, pages);
  if (now >= window_end_) {
    lasting_ = std::exchange(least_, pages);
    window_end_ = now + kWindow;
  }
  return lasting_;
}

std::vector<PageSize> reserved_only_in_total(const Snapshot& snapshot) {
  std::vector<PageSize> sizes;
  for (const Pool& pool : snapshot.pools) {
    const Reservation& reservation = snapshot.budget.of(pool.size);
    if (pool.nodes.size() > 1 && reservation.total > 0 && reservation.by_node.empty()) {
      sizes.push_back(pool.size);
    }
  }
  return sizes;
}

}  // namespace hugeward
