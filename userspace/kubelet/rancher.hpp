#pragma once

#include <optional>
#include <string>

#include "kubelet/document.hpp"
#include "kubelet/launch.hpp"

namespace hugeward {

// k3s and RKE2 make the kubelet's settings in the same way, each from its own config.yaml.

// `own` holds the arguments of the k3s process.
Launch k3s_launch(const Arguments& own, const std::string& root, FileLog& files);

// A k3s or RKE2 that is not running. Unless `or_only_configured`, it must have written the
// kubelet's drop-ins, since a config.yaml alone may be left from an earlier installation.
std::optional<Launch> installed_rancher_launch(const std::string& root, bool or_only_configured,
                                               FileLog& files);

bool is_rancher_config(const Tree& document);

// What a new installation makes of `document`, which was read from `file`, and of the drop-ins
// beside that. The paths in them lead below `root`.
Launch rancher_launch_from(const Tree& document, const RootedPath& file, const std::string& root,
                           FileLog& files);

}  // namespace hugeward
