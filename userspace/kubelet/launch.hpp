#pragma once

#include <optional>
#include <string>
#include <vector>

#include "budget/declared_pools.hpp"
#include "kubelet/arguments.hpp"
#include "kubelet/files.hpp"
#include "kubelet/process.hpp"

namespace hugeward {

// How a kubelet is started: its flags, and where their paths lead.
struct Launch {
  std::string name;  // "kubelet", or the distribution
  Arguments arguments;
  std::string root = "/";
  std::string directory;
  bool all_arguments = true;  // false if it may have more flags that we cannot see

  // The kubelet's settings are `base`, then --config, --config-dir, `drop_ins` and the other flags.
  Settings base;
  std::vector<RootedPath> drop_ins;
  std::optional<DeclaredPools> pools;  // if the same file sets up the machine's pools

  RootedPath path(const std::string& given) const;
};

// Reads the process's flags. For a kubelet built into k3s or MicroK8s, also reads their files.
Launch launch_of(const KubeletProcess& process, const std::string& rootfs, FileLog& files);

// For when no kubelet runs: looks in the places where distributions keep its settings.
std::optional<Launch> installed_launch(const std::string& rootfs, FileLog& files);

}  // namespace hugeward
