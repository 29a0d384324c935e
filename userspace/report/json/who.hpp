#pragma once

#include <string>

#include "model/keeper.hpp"

namespace hugeward {

// `keepers` has an entry for each keeper and node, and one without a node for its promise.
std::string who_json(const KeeperList& list);

}  // namespace hugeward
