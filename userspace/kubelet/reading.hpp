#pragma once

#include <optional>
#include <string>

#include "budget/declared_pools.hpp"
#include "budget/problem.hpp"
#include "budget/settings.hpp"
#include "host/paths.hpp"
#include "kubelet/files.hpp"
#include "kubelet/process.hpp"
#include "kubelet/reservation_options.hpp"

namespace hugeward {

// A kubelet's settings as they are on disk now.
struct Reading {
  std::string source;  // printable; empty where there is no kubelet

  // Where there is a kubelet, one of these three is set.
  std::optional<Settings> settings;
  std::optional<Problem> refusal;
  std::optional<std::string> unreadable;

  bool named = false;         // by --kubelet-config or --kubelet-config-dir
  bool all_arguments = true;  // false if flags that we cannot see may change the settings
  RootedPath state_directory;
  std::optional<DeclaredPools> pools;  // those of a PerformanceProfile
};

// Merges the sources in the kubelet's order: defaults, --config, --config-dir, flags. `process` is
// the running kubelet, or the last one that ran. Never throws.
Reading read_kubelet(const HostPaths& paths, const ReservationOptions& options,
                     const std::optional<KubeletProcess>& process, FileLog& files);

}  // namespace hugeward
