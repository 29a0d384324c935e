#pragma once

#include <string>

#include "model/keeper.hpp"
#include "report/text/style.hpp"

namespace hugeward {

// A table for each page size that has keepers, then the commands that free the orphans.
std::string who_text(const KeeperList& list, const Style& style);

}  // namespace hugeward
