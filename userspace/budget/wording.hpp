#pragma once

#include <string>

#include "budget/machine.hpp"
#include "budget/settings.hpp"

namespace hugeward {

// Lists the terms of a reservation: "system-reserved 1Gi (FILE) + eviction 100Mi (default)".
std::string terms_in_words(const Settings& settings, const Machine& machine,
                           const std::string& resource);

// Describes the machine's NUMA nodes: "memory only on nodes 0-1".
std::string nodes_in_words(const Machine& machine);

}  // namespace hugeward
