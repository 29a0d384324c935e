#pragma once

#include <string>
#include <vector>

#include "cli/flags/flags.hpp"
#include "host/paths.hpp"

namespace hugeward {

// --path.sysfs, --path.procfs and --path.rootfs.
void declare_path_flags(Flags& flags, HostPaths& paths);

// --runtime-dir, which holds the agent's socket and notes. Sets the default.
void declare_runtime_dir_flag(Flags& flags, std::string& directory);

// --state-dir, which holds the history. Sets the default.
void declare_state_dir_flag(Flags& flags, std::string& directory);

// --disable-probe.
void declare_probe_flag(Flags& flags, std::vector<std::string>& disabled);

}  // namespace hugeward
