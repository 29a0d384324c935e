#pragma once

#include <string>
#include <string_view>

#include "host/cgroupfs.hpp"

// Parsers of values that several commands take. Each throws Error to refuse a value.
namespace hugeward {

int parse_pid(std::string_view text);

// "0" or "0,2-3".
NodeSet parse_nodes(std::string_view text);

// The path of a cgroup that exists. It may be given as "a/b", "/a/b/" or "/sys/fs/cgroup/a/b".
std::string existing_cgroup(const Cgroupfs& cgroupfs, std::string_view name);

}  // namespace hugeward
