#pragma once

#include "model/keeper.hpp"
#include "observe/options.hpp"

namespace hugeward {

// What keeps each used or promised page. Throws unless every probe for it works, since with part of
// the picture pages would be blamed on the wrong keeper.
KeeperList list_keepers(const ObserveOptions& options);

}  // namespace hugeward
