#pragma once

#include <string>

#include "kubelet/launch.hpp"

namespace hugeward {

// Reads --kubelet-config, which is any kind of file that a kubelet's settings are made from. `text`
// is the content of `file`, and the paths in it lead below `root`. Throws Error where the kubelet
// would refuse the settings, and Unreadable, with the file's kind, if it holds none.
Launch given_launch(const std::string& text, const RootedPath& file, const std::string& root,
                    FileLog& files);

}  // namespace hugeward
