#pragma once

#include <cstdint>

namespace hugeward {

// The inode number of a cgroup's directory. No two living cgroups share one, and none has 0.
using CgroupId = std::uint32_t;

// Tells the kernel's objects apart for as long as they exist. It has no other meaning.
using ObjectId = std::uint64_t;

}  // namespace hugeward
