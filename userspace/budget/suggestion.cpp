#include "budget/suggestion.hpp"

#include <algorithm>

namespace hugeward {
namespace {

void reserve(Reservation& reservation, Group group, NodeId node, Pages pages) {
  if (pages > 0) {
    (group == Group::kube ? reservation.kube : reservation.system) += pages;
    reservation.total += pages;
    reservation.by_node[node] += pages;
  }
}

// We cannot know which node will supply a promised page, so assume the first allowed one with room.
void reserve_promise(Reservation& reservation, const Pool& pool, const Promise& promise) {
  Pages left = promise.pages;
  for (const NodePool& node : pool.nodes) {
    if (!promise.placement.confined() || promise.placement.allowed.contains(node.node)) {
      const Pages room = node.capacity - node.used[Group::pods] - reservation.on(node.node);
      const Pages pages = std::clamp<Pages>(room, 0, left);
      reserve(reservation, promise.workload->group, node.node, pages);
      left -= pages;
    }
  }
}

Reservation reservation_for_use(const Pool& pool) {
  Reservation reservation;
  for (const NodePool& node : pool.nodes) {
    // Held pages represent a stopped daemon, so they count. Surplus pages cannot be reserved.
    const Pages host = node.used[Group::system] + node.used[Group::kube] + node.used[Group::other] +
                       node.used[Group::held] - node.owners_touched_for_pods;
    const Pages total = std::min(host, node.capacity);
    const Pages kube = std::min(node.used[Group::kube], total);
    reserve(reservation, Group::kube, node.node, kube);
    reserve(reservation, Group::system, node.node, total - kube);
  }
  return reservation;
}

}  // namespace

Suggestion suggest_reservation(const Snapshot& snapshot) {
  Suggestion suggestion;
  const std::vector<Promise> promises = snapshot.promises.value_or(std::vector<Promise>{});
  for (const Pool& pool : snapshot.pools) {
    Reservation reservation = reservation_for_use(pool);
    for (const Promise& promise : promises) {
      const Group group = promise.workload->group;
      if (promise.size == pool.size && group != Group::pods && group != Group::unknown) {
        reserve_promise(reservation, pool, promise);
      }
    }
    if (reservation.total > 0) {
      suggestion.reservations[pool.size] = reservation;
    }
    if (const Pages unknown = pool.used(Group::unknown) + (snapshot.promises ? 0 : pool.promised);
        unknown > 0) {
      suggestion.unknown[pool.size] = unknown;
    }
  }
  return suggestion;
}

}  // namespace hugeward
