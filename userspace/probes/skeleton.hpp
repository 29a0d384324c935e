// bpftool's skeleton, after the types that it mentions.
#pragma once

#include "hugeward/state.h"
#include "hugeward/task_notes.h"
#include "hugeward/trace.h"
// clang-format off
#include "hugeward.skel.h"
// clang-format on

namespace hugeward {

using Programs = decltype(hugeward_bpf::progs);
using Maps = decltype(hugeward_bpf::maps);

}  // namespace hugeward
