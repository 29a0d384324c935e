#pragma once

#include <string>
#include <string_view>

#include "host/cgroupfs.hpp"

// What several commands' flags take. Each throws Error to refuse a value.
namespace hugeward {

int parse_pid(std::string_view text);

// "0" or "0,2-3".
NodeSet parse_nodes(std::string_view text);

// Takes "a/b", "/a/b/" and the cgroup's directory alike.
std::string existing_cgroup(const Cgroupfs& cgroupfs, std::string_view name);

}  // namespace hugeward
