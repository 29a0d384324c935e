#include "model/keeper.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace hugeward {

std::string_view name_of(KeeperKind kind) {
  constexpr std::array kNames{"process", "file", "memfd", "sysv", "mount", "unknown"};
  return kNames.at(std::to_underlying(kind));
}

Pages Keeper::total_used() const {
  Pages total = 0;
  for (const auto& [node, pages] : used) {
    total += pages;
  }
  return total;
}

bool any_used_or_promised(const std::vector<Pool>& pools) {
  return std::ranges::any_of(
      pools, [](const Pool& pool) { return pool.total_used() + pool.promised > 0; });
}

}  // namespace hugeward
