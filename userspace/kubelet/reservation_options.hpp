#pragma once

#include <optional>
#include <string>
#include <vector>

#include "budget/resources.hpp"

namespace hugeward {

// hugeward's own settings. They override the kubelet's, key by key.
struct ReservationOptions {
  TextMap system_reserved;
  TextMap kube_reserved;
  std::vector<NodeAmount> reserved_memory;
  std::string system_cgroup;
  std::string kube_cgroup;
  std::optional<std::vector<std::string>> enforce_node_allocatable;
  std::string pods_cgroup;
  // Used only by `plan`. These thresholds replace all of the kubelet's, as the kubelet's flag does.
  std::optional<TextMap> eviction_hard;
  std::string memory_manager_policy;

  std::string kubelet_config;
  std::string kubelet_config_dir;
  bool no_kubelet = false;

  // Whether any reservation flag was given.
  bool given() const { return *this != ReservationOptions{}; }
  bool operator==(const ReservationOptions&) const = default;
};

}  // namespace hugeward
