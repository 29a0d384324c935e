#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/node_set.hpp"
#include "model/units.hpp"

namespace hugeward {

// The pages of one size that are set aside for host daemons. If that is more than the pool has,
// Budget::problems says so.
struct Reservation {
  Pages system = 0;
  Pages kube = 0;
  Pages total = 0;  // system + kube, or the sum of by_node if neither is given
  std::map<NodeId, Pages> by_node;

  Pages on(NodeId node) const { return by_node.contains(node) ? by_node.at(node) : 0; }
  bool operator==(const Reservation&) const = default;
};

// The targets named in --enforce-node-allocatable.
struct LimitTargets {
  bool pods = true;
  bool system = false;
  bool kube = false;

  bool operator==(const LimitTargets&) const = default;
};

// A setting that the kubelet would refuse, or a reservation that the machine cannot meet.
struct ConfigProblem {
  std::string message;
  std::string advice;

  bool operator==(const ConfigProblem&) const = default;
};

// All reservations, and what is wrong with the settings that they come from.
struct Budget {
  std::map<PageSize, Reservation> reservations;  // a size with no reservation may be absent
  LimitTargets targets;
  std::vector<ConfigProblem> problems;
  bool complete = true;  // false while some of the settings cannot be read

  const Reservation& of(PageSize size) const {
    static const Reservation kNone;
    return reservations.contains(size) ? reservations.at(size) : kNone;
  }
  bool is_all_for_kube() const {
    return std::ranges::all_of(
        reservations, [](const auto& entry) { return entry.second.kube == entry.second.total; });
  }
  bool operator==(const Budget&) const = default;
};

constexpr Pages allocatable(Pages capacity, Pages reserved) {
  return capacity > reserved ? capacity - reserved : 0;
}

// What the checkpoint of the kubelet's Static Memory Manager says about one NUMA node and size.
struct MemoryManagerPool {
  NodeId node = 0;
  PageSize size;
  Pages total = 0;
  Pages reserved = 0;
  Pages assigned = 0;  // given to pods; the checkpoint calls this "reserved"
  Pages free = 0;

  bool operator==(const MemoryManagerPool&) const = default;
};

// What we know about a running kubelet, apart from its reservations.
struct KubeletState {
  std::vector<MemoryManagerPool> memory_manager;   // empty under the None policy
  std::vector<ConfigProblem> checkpoint_problems;  // why its next start would fail
  std::map<PageSize, Pages> capacity_at_start;     // pool sizes that it started with, if known

  bool operator==(const KubeletState&) const = default;
};

}  // namespace hugeward
