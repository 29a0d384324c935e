#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "budget/resources.hpp"

namespace hugeward {

inline constexpr std::string_view kDefaultOrigin = "default";
// The feature gate of KEP-6252.
inline constexpr std::string_view kHugepagesGate = "SystemReservedHugepages";

// A value, and the file or command line that it came from, as printable text.
template <typename T>
struct Sourced {
  T value{};
  std::string origin{kDefaultOrigin};

  bool operator==(const Sourced&) const = default;
};

using Setting = Sourced<std::string>;
using SettingMap = std::map<std::string, Setting, std::less<>>;

// systemReserved or kubeReserved, with the cgroup that it is for.
struct ReservedSettings {
  SettingMap amounts;
  Setting cgroup;

  bool operator==(const ReservedSettings&) const = default;
};

// The kubelet settings that affect Allocatable. As in the kubelet, values are stored as they were
// written, and are validated only after all sources have been merged.
struct Settings {
  ReservedSettings system;
  ReservedSettings kube;
  SettingMap eviction_hard;
  std::vector<Sourced<NodeAmount>> reserved_memory;
  Sourced<std::vector<std::string>> targets{{"pods"}};
  Setting memory_manager_policy{"None"};
  Setting reserved_cpus;
  Setting cgroup_root;
  Setting cgroup_driver{"cgroupfs"};
  Setting system_cgroups;
  Setting pod_logs_dir{"/var/log/pods"};
  Sourced<bool> cgroups_per_qos{true};
  Sourced<bool> storage_isolation{true};
  Sourced<bool> ignore_eviction{false};
  std::optional<Sourced<bool>> hugepages_gate;
  std::vector<Setting> ignored;  // describes each key that the kubelet silently ignores

  bool is_static() const { return memory_manager_policy.value == "Static"; }
  bool enforces(std::string_view target) const;
  bool reserves_hugepages() const;
  // reservedMemory by resource, summed over all NUMA nodes or for one of them.
  Resources reserved_on_nodes() const;
  Resources reserved_on(NodeId node) const;

  bool operator==(const Settings&) const = default;
};

// systemReserved and kubeReserved follow the same rules. This holds the names that differ.
struct ReservedKind {
  std::string_view group;
  std::string_view target;  // also its flag
  std::string_view field;
  ReservedSettings Settings::* settings;

  const ReservedSettings& of(const Settings& all) const { return all.*settings; }
  std::string compressible_target() const { return std::string(target) + "-compressible"; }
  bool enforced_in(const Settings& all) const {
    return all.enforces(target) || all.enforces(compressible_target());
  }
};

inline constexpr ReservedKind kSystemReserved{"system", "system-reserved", "systemReserved",
                                              &Settings::system};
inline constexpr ReservedKind kKubeReserved{"kube", "kube-reserved", "kubeReserved",
                                            &Settings::kube};

// Leaves out the entries that the kubelet would refuse.
Resources amounts_of(const SettingMap& reserved);

// Throws Error if the list is invalid regardless of the other settings.
void require_valid_targets(const std::vector<std::string>& targets);

}  // namespace hugeward
