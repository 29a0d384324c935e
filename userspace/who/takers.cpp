#include "who/takers.hpp"

#include <fmt/format.h>

#include <map>
#include <string>

#include "model/text.hpp"

namespace hugeward {
namespace {

// The bytes of one size that the keepers account for, by workload's cgroup.
std::map<std::string, Bytes> kept_by_workload(const std::vector<Keeper>& keepers, PageSize size) {
  std::map<std::string, Bytes> kept;
  for (const Keeper& keeper : keepers) {
    if (keeper.size == size && keeper.workload && keeper.kind != KeeperKind::unknown) {
      kept[printable(keeper.workload->cgroup)] += size.bytes_of(keeper.total_used());
    }
  }
  return kept;
}

}  // namespace

void name_takers(std::vector<Keeper>& keepers, const std::vector<UseReport>& seen_by_agent) {
  for (Keeper& pinned : keepers) {
    if (pinned.kind != KeeperKind::unknown || pinned.cgroup.empty()) {
      continue;
    }
    const std::string charged = printable(pinned.cgroup);
    std::map<std::string, Bytes> kept = kept_by_workload(keepers, pinned.size);
    std::vector<std::string> takers;
    Bytes taken = 0;
    for (const UseReport& use : seen_by_agent) {
      if (use.size == pinned.size && use.cgroup != charged && is_within(use.cgroup, charged) &&
          use.used > kept[use.cgroup]) {
        taken += use.used - kept[use.cgroup];
        takers.push_back(use.workload.full_name());
      }
    }
    if (!takers.empty() && taken == pinned.size.bytes_of(pinned.total_used())) {
      pinned.note += fmt::format("; taken by {}", fmt::join(takers, ", "));
    }
  }
}

}  // namespace hugeward
