#pragma once

#include <memory>
#include <string>

#include "model/snapshot.hpp"

// A small machine for the tests of what is shown and remembered.
namespace hugeward::sample {

inline constexpr PageSize kSmall{2 << 20};
inline constexpr PageSize kLarge{1 << 30};
inline constexpr const char* kHostileName = "a\"b\\c\n\x1b[31m<i>&\xff";

// Two nodes with 256 free 2Mi pages each, an empty 1Gi pool, and every probe attached.
inline Snapshot machine() {
  Snapshot snapshot{.time = Clock::now(), .layout = {.pods = "/kubepods.slice"}};
  snapshot.nodes = {{0, Bytes{8} << 30, Bytes{4} << 30}, {1, Bytes{8} << 30, Bytes{4} << 30}};
  snapshot.pools = {{kSmall, {{0, 256, 0, 256}, {1, 256, 0, 256}}}, {kLarge, {{0}, {1}}}};
  snapshot.promises.emplace();
  snapshot.counters.emplace();
  snapshot.coverage = {.allocations = true, .refused_faults = true, .refused_promises = true};
  snapshot.probes = {{"charge", true}, {"fault", true}, {"promise", true}};
  return snapshot;
}

inline Workload pod(const std::string& name, const std::string& container_id = "1") {
  return {.cgroup = "/kubepods.slice/" + name + "/" + container_id,
          .group = Group::pods,
          .pod_namespace = "telco",
          .pod = name,
          .container = "main"};
}

inline Workload service(const std::string& unit) {
  return {.cgroup = "/system.slice/" + unit, .group = Group::other, .unit = unit};
}

inline void take(Snapshot& snapshot, const Workload& workload, NodeId node, Pages pages) {
  NodePool& pool = snapshot.pools.front().nodes.at(node);
  pool.free -= pages;
  pool.used[workload.group] += pages;
  snapshot.uses.push_back({std::make_shared<Workload>(workload), kSmall, {{node, pages}}});
}

inline void reserve(Snapshot& snapshot, NodeId node, Pages pages) {
  Reservation& reservation = snapshot.budget.reservations[kSmall];
  reservation.by_node[node] = pages;
  reservation.total = reservation.system += pages;
}

inline Failure sigbus(std::uint64_t id, const Workload& workload, Instant time) {
  Failure failure;
  failure.id = id;
  failure.first = failure.last = time;
  failure.process = {static_cast<int>(800 + id), "upf"};
  failure.cgroup = workload.cgroup;
  failure.workload = std::make_shared<Workload>(workload);
  failure.size = kSmall;
  failure.cause = Cause::node_exhausted;
  failure.outcome = Outcome::sigbus;
  failure.placement = {.allowed = {1}, .by_cpuset = true};
  failure.free = {{0, 64}, {1, 0}};
  return failure;
}

}  // namespace hugeward::sample
