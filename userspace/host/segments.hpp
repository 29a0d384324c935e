#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "host/namespaces.hpp"
#include "model/units.hpp"

namespace hugeward {

// The facts about a SysV segment that both its file and procfs provide. The id alone does not
// identify it, because each IPC namespace has its own ids.
struct Segment {
  int id = 0;
  std::uint32_t key = 0;
  Bytes length = 0;
  Bytes used = 0;
};

std::vector<Segment> parse_unattached_segments(std::string_view sysvipc_shm);

// The segments that nobody has attached, in every IPC namespace that has a process.
class UnattachedSegments {
 public:
  // Enters each namespace briefly, and skips those that it has no permission to enter.
  explicit UnattachedSegments(const HostPaths& paths);

  // Returns nothing unless exactly one namespace has a matching segment. `segment.length` must be
  // rounded up to whole pages.
  std::optional<Resident> namespace_of(const Segment& segment, PageSize size) const;

 private:
  std::multimap<int, std::pair<Segment, Resident>> by_id_;
};

}  // namespace hugeward
