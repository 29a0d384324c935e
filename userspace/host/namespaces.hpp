#pragma once

#include <set>
#include <string>
#include <vector>

#include "host/paths.hpp"

namespace hugeward {

// This matters because the probes report pids as the host's PID namespace sees them.
bool in_host_pid_namespace();

// Empty, with the reason in errno, if procfs cannot be read.
std::set<int> list_processes(const std::string& procfs);

// A process through which we can reach its namespace.
struct Resident {
  int pid = 0;
  std::string directory;  // its directory in procfs
  bool ours = false;      // hugeward is in the same namespace
};

// Finds one process in each namespace of a kind ("mnt" or "ipc"). The host's namespace is first.
std::vector<Resident> find_residents(const HostPaths& paths, const std::string& kind);

}  // namespace hugeward
