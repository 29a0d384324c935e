#pragma once

#include <string>

#include "kubelet/document.hpp"
#include "kubelet/launch.hpp"

namespace hugeward {

// What the Machine Config Operator makes of a KubeletConfig.
Launch kubelet_config_launch(const Tree& resource, const std::string& origin);

// What the Node Tuning Operator makes of a PerformanceProfile. Throws Unreadable for a profile that
// the operator would reject, since no kubelet would ever see it.
Launch performance_profile_launch(const Tree& profile, const std::string& origin);

}  // namespace hugeward
