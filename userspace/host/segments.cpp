#include "host/segments.hpp"

#include <sched.h>

#include "host/file.hpp"
#include "model/text.hpp"

namespace hugeward {

std::vector<Segment> parse_unattached_segments(std::string_view sysvipc_shm) {
  enum Column : std::uint8_t { key = 0, shmid = 1, size = 3, nattch = 6, rss = 14 };
  std::vector<Segment> segments;
  for (const std::string_view line : split(sysvipc_shm, '\n')) {
    const auto fields = words(line);
    const auto number = [&](Column column) { return parse_integer(fields[column]).value_or(-1); };
    if (fields.size() > rss && number(nattch) == 0) {
      segments.push_back({static_cast<int>(number(shmid)), static_cast<std::uint32_t>(number(key)),
                          number(size), number(rss)});
    }
  }
  return segments;
}

UnattachedSegments::UnattachedSegments(const HostPaths& paths) {
  const Fd home = open_to_read("/proc/self/ns/ipc");
  for (const Resident& resident : find_residents(paths, "ipc")) {
    if (!resident.ours &&
        ::setns(open_to_read(resident.directory + "/ns/ipc").get(), CLONE_NEWIPC) != 0) {
      continue;
    }
    const std::string text = read_file(paths.procfs + "/sysvipc/shm").value_or("");
    if (!resident.ours) {
      ::setns(home.get(), CLONE_NEWIPC);
    }
    for (const Segment& segment : parse_unattached_segments(text)) {
      by_id_.emplace(segment.id, std::pair(segment, resident));
    }
  }
}

std::optional<Resident> UnattachedSegments::namespace_of(const Segment& segment,
                                                         PageSize size) const {
  std::vector<Resident> found;
  for (auto [entry, end] = by_id_.equal_range(segment.id); entry != end; ++entry) {
    const auto& [other, resident] = entry->second;
    // Kernels differ in how they count a hugepage in `rss`, so compare only whether it is zero.
    if (other.key == segment.key && size.bytes_of(size.pages_for(other.length)) == segment.length &&
        (other.used > 0) == (segment.used > 0)) {
      found.push_back(resident);
    }
  }
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

}  // namespace hugeward
