#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "host/paths.hpp"
#include "model/node_set.hpp"
#include "model/units.hpp"

namespace hugeward {

// The kernel command line asked for more pages than the kernel could allocate.
struct BootShortfall {
  PageSize size;
  std::optional<NodeId> node;
  Pages asked = 0;
  Pages got = 0;

  bool operator==(const BootShortfall&) const = default;
};

std::optional<BootShortfall> parse_boot_shortfall(std::string_view log_record);

// Reads the kernel's log. Comparing the command line with the pools would not do, because a pool
// may have been shrunk on purpose since the boot.
std::vector<BootShortfall> read_boot_shortfalls(const HostPaths& paths);

}  // namespace hugeward
