#include "report/metrics/families.hpp"
#include "report/reports.hpp"

namespace hugeward {
namespace {

template <typename Counts>
std::int64_t count_at(const Counts& counts, const typename Counts::key_type& key) {
  const auto found = counts.find(key);
  return found != counts.end() ? found->second : 0;
}

void add_allocations(Exposition& exposition, const std::vector<Pool>& pools,
                     const Counters& counters) {
  const Family allocations =
      exposition.counter("hugeward_allocations_total", "Pages taken on a node so far.");
  const Family spills = exposition.counter(
      "hugeward_spills_total", "Pages that were wanted on this node and landed on another.");
  for (const Pool& pool : pools) {
    const Label size = size_label(pool.size);
    for (const NodePool& share : pool.nodes) {
      const Label node = node_label(share.node);
      spills.add(count_at(counters.spills, {pool.size, share.node}), {node, size});
      for (const Group group : kGroups) {
        allocations.add(count_at(counters.allocations, {pool.size, share.node, group}),
                        {group_label(group), node, size});
      }
    }
  }
}

void add_failures(Exposition& exposition, const std::vector<Pool>& pools,
                  const Counters& counters) {
  const Family failures = exposition.counter(
      "hugeward_failures_total", "Refused faults and calls of mmap, shmget and fallocate.");
  for (const Pool& pool : pools) {
    const Label size = size_label(pool.size);
    for (const Group group : kGroups) {
      for (const Cause cause : kCauses) {
        failures.add(count_at(counters.failures, {pool.size, group, cause}),
                     {group_label(group), {"cause", std::string(name_of(cause))}, size});
      }
    }
  }
}

}  // namespace

// Every series is there from the start, at 0, so that Prometheus sees its first increase.
void add_counter_metrics(Exposition& exposition, const Snapshot& snapshot) {
  if (!snapshot.counters) {
    return;
  }
  if (snapshot.coverage.allocations) {
    add_allocations(exposition, snapshot.pools, *snapshot.counters);
  }
  if (snapshot.coverage.all_refusals()) {
    add_failures(exposition, snapshot.pools, *snapshot.counters);
  }
  exposition
      .counter("hugeward_events_lost_total",
               "Events that the kernel had no room to record, or whose hook it skipped.")
      .add(snapshot.counters->events_lost);
}

}  // namespace hugeward
