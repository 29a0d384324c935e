#pragma once

#include <array>
#include <string_view>

#include "budget/settings.hpp"

namespace hugeward {

// One kubelet setting, with its key in the file and its flag. Either name can be empty.
template <typename T>
struct Field {
  std::string_view key;
  std::string_view flag;
  T& (*of)(Settings&);
};

// clang-format off
inline constexpr std::array<Field<SettingMap>, 3> kMapFields{{
    {"systemReserved", "system-reserved", [](Settings& s) -> auto& { return s.system.amounts; }},
    {"kubeReserved", "kube-reserved", [](Settings& s) -> auto& { return s.kube.amounts; }},
    {"evictionHard", "eviction-hard", [](Settings& s) -> auto& { return s.eviction_hard; }},
}};

inline constexpr std::array<Field<Setting>, 8> kTextFields{{
    {"systemReservedCgroup", "system-reserved-cgroup",
     [](Settings& s) -> auto& { return s.system.cgroup; }},
    {"kubeReservedCgroup", "kube-reserved-cgroup",
     [](Settings& s) -> auto& { return s.kube.cgroup; }},
    {"memoryManagerPolicy", "memory-manager-policy",
     [](Settings& s) -> auto& { return s.memory_manager_policy; }},
    {"reservedSystemCPUs", "reserved-cpus", [](Settings& s) -> auto& { return s.reserved_cpus; }},
    {"cgroupRoot", "cgroup-root", [](Settings& s) -> auto& { return s.cgroup_root; }},
    {"cgroupDriver", "cgroup-driver", [](Settings& s) -> auto& { return s.cgroup_driver; }},
    {"systemCgroups", "system-cgroups", [](Settings& s) -> auto& { return s.system_cgroups; }},
    {"podLogsDir", "", [](Settings& s) -> auto& { return s.pod_logs_dir; }},
}};

inline constexpr std::array<Field<Sourced<bool>>, 3> kSwitchFields{{
    {"cgroupsPerQOS", "cgroups-per-qos", [](Settings& s) -> auto& { return s.cgroups_per_qos; }},
    {"localStorageCapacityIsolation", "local-storage-capacity-isolation",
     [](Settings& s) -> auto& { return s.storage_isolation; }},
    {"", "experimental-allocatable-ignore-eviction",
     [](Settings& s) -> auto& { return s.ignore_eviction; }},
}};
// clang-format on

}  // namespace hugeward
