#include "who/keepers.hpp"

#include <algorithm>

#include "model/error.hpp"
#include "observe/host_sources.hpp"
#include "probes/load.hpp"
#include "who/keeper_table.hpp"

namespace hugeward {
namespace {

Sightings sight(Kernel& kernel, const std::vector<Pool>& pools) {
  Sightings seen;
  for (const Pool& pool : pools) {
    if (pool.total_used() > 0) {
      seen.pages[pool.size] = kernel.list_pages(pool.size).records;
    }
  }
  seen.files = kernel.list_files(FileChoice::all).records;
  MappingLists lists = kernel.list_mappings(kernel.processes(), std::chrono::seconds(1));
  for (auto& [pid, mappings] : lists.by_pid) {
    std::ranges::move(mappings, std::back_inserter(seen.mappings));
  }
  seen.busy = std::move(lists.busy);
  seen.descriptors = kernel.list_descriptors();
  return seen;
}

// Adds what the kernel counts beyond the keepers. False if they have more than it counts.
bool add_the_rest(const Pool& pool, std::vector<Keeper>& keepers) {
  Keeper rest{.size = pool.size,
              .promised = pool.promised,
              .note = "counted by the kernel, but not seen: on the move, or poisoned"};
  for (const NodePool& node : pool.nodes) {
    rest.used[node.node] = node.total_used();
  }
  // Some kernels count a promise too few for each page that is pinned after its munmap.
  Pages pinned = 0;
  for (const Keeper& keeper : keepers) {
    if (keeper.size == pool.size) {
      pinned += keeper.kind == KeeperKind::unknown ? keeper.total_used() : 0;
      rest.promised -= keeper.promised;
      for (const auto& [node, pages] : keeper.used) {
        rest.used[node] -= pages;
      }
    }
  }
  const bool fits = rest.promised + pinned >= 0 &&
                    std::ranges::all_of(rest.used, [](auto entry) { return entry.second >= 0; });
  std::erase_if(rest.used, [](auto entry) { return entry.second <= 0; });
  rest.promised = std::max<Pages>(rest.promised, 0);
  if (rest.total_used() + rest.promised > 0) {
    keepers.push_back(std::move(rest));
  }
  return fits;
}

Pages pages_without_keeper(const KeeperList& list) {
  Pages pages = 0;
  for (const Keeper& keeper : list.keepers) {
    pages += keeper.kind == KeeperKind::unknown ? keeper.total_used() + keeper.promised : 0;
  }
  return pages;
}

KeeperList count_keepers(Kernel& kernel, const Sysfs& sysfs, KnownCgroups& cgroups,
                         const HostPaths& paths) {
  KeeperList list{.pools = sysfs.read_pools()};
  if (!any_used_or_promised(list.pools)) {
    return list;
  }
  const Sightings seen = sight(kernel, list.pools);
  list.settled = sysfs.read_pools() == list.pools;
  list.keepers = KeeperTable(seen, cgroups, paths).take_keepers();
  for (const Pool& pool : list.pools) {
    list.settled = add_the_rest(pool, list.keepers) && list.settled;
  }
  return list;
}

KeeperList count_until_settled(Kernel& kernel, HostSources& host, const HostPaths& paths) {
  KnownCgroups cgroups(kernel, host.cgroupfs, host.reservations, Clock::now);
  constexpr int kAttempts = 5;
  KeeperList list;
  Pages unknown_before = 0;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    cgroups.allow_search();
    list = count_keepers(kernel, host.sysfs, cgroups, paths);
    // A page can be caught while it changes hands, but hardly twice in a row.
    const Pages unknown = pages_without_keeper(list);
    if (list.settled && (unknown == 0 || unknown == unknown_before)) {
      break;
    }
    unknown_before = unknown;
  }
  std::ranges::stable_sort(list.keepers, {}, [](const Keeper& keeper) {
    return std::pair(keeper.size, -keeper.total_used() - keeper.promised);
  });
  return list;
}

}  // namespace

KeeperList list_keepers(const ObserveOptions& options) {
  HostSources host(options);
  if (host.sysfs.sizes().empty()) {
    return {};
  }
  const LoadedKernel loaded = load_bpf(
      {Purpose::keepers, options.paths.procfs, options.disabled_probes}, host.sysfs, host.cgroupfs);
  if (!loaded.kernel) {
    throw Error("{}", loaded.failure);
  }
  if (!loaded.gaps.empty()) {
    const Gap& gap = loaded.gaps.front();
    throw Error("{}: {}; {}", gap.source, gap.cause, gap.advice);
  }
  // This tells it where each group's cgroup is.
  host.read(Clock::now());
  return count_until_settled(*loaded.kernel, host, options.paths);
}

}  // namespace hugeward
