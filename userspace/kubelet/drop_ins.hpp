#pragma once

#include <vector>

#include "kubelet/files.hpp"

namespace hugeward {

// The files that a kubelet reads from a --config-dir, in its order. Throws Unreadable.
std::vector<RootedPath> drop_ins_below(const RootedPath& top, FileLog& files);

}  // namespace hugeward
