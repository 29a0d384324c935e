#pragma once

#include <cstdint>
#include <string>

#include "host/paths.hpp"
#include "model/units.hpp"

namespace hugeward {

// Returns once no page is held, and none will be for `grace`. Throws if it cannot ensure that.
void release_hold(const HostPaths& paths, const std::string& runtime_dir, Clock::duration grace);

// Undoes the limits of an agent that died, and returns how many. Throws while one is enforcing.
std::int64_t release_limits(const HostPaths& paths, const std::string& runtime_dir);

}  // namespace hugeward
