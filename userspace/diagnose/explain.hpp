#pragma once

#include <string>

#include "model/snapshot.hpp"

namespace hugeward {

// A printable sentence that says what happened to which process, why, and how to fix it. The
// incident supplies the facts at that moment. The snapshot, taken just afterwards, says who has the
// pages.
std::string explain(const Failure& failure, const Snapshot& snapshot);
std::string explain(const Spill& spill, const Snapshot& snapshot);

}  // namespace hugeward
