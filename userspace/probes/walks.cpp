#include "probes/walks.hpp"

#include <span>
#include <unordered_set>

#include "host/hugetlb_memfd.hpp"
#include "hugeward/ledger.h"
#include "probes/bpf_map.hpp"
#include "probes/records.hpp"

namespace hugeward {
namespace {

constexpr int kWalkAttempts = 8;

// Returns whether the walk reached the end of the list.
template <typename Cursor, typename AfterRun>
bool walk_once(const bpf_program* program, Cursor cursor, AfterRun after_run) {
  // A walk can be led in circles. No machine has a list this long.
  constexpr int kMostRuns = 1 << 15;
  for (int run = 0; run < kMostRuns && cursor.status == HW_WALK_MORE; ++run) {
    ProbeSet::run(program, cursor);
    after_run();
  }
  return cursor.status == HW_WALK_DONE;
}

// If no attempt reaches the end, returns the one that got furthest.
template <typename Value, typename Batch, typename Cursor>
Walk<Value> collect(const bpf_program* program, const bpf_map* batch_map, const Cursor& start) {
  Walk<Value> best;
  for (int attempt = 0; attempt < kWalkAttempts && !best.complete; ++attempt) {
    Walk<Value> walk;
    walk.complete = walk_once(program, start, [&] {
      const Batch batch = BpfMap<std::uint32_t, Batch>(batch_map).at(0);
      for (const auto& record : std::span(batch.records).first(batch.count)) {
        walk.records.push_back(value_of(record));
      }
    });
    if (walk.complete || walk.records.size() > best.records.size()) {
      best = std::move(walk);
    }
  }
  return best;
}

hw_census start_of_pool(const ProbeSet& probes, PageSize size) {
  return {.hstate = probes.hstate(size), .size = base_pages_of(size)};
}

}  // namespace

bool walk_census(const ProbeSet& probes, PageSize size) {
  for (int attempt = 0; attempt < kWalkAttempts; ++attempt) {
    if (walk_once(probes.programs().take_census, start_of_pool(probes, size), [] {})) {
      return true;
    }
  }
  return false;
}

Walk<HugetlbfsFile> walk_files(const ProbeSet& probes, FileChoice choice) {
  // Any such file leads to the list of all mounts.
  const Fd file = hugetlb_memfd("hugeward");
  if (!file) {
    throw Error("cannot create a hugetlb memfd: {}", errno_text());
  }
  auto walk = collect<HugetlbfsFile, hw_file_batch>(
      probes.programs().list_files, probes.maps().file_batch,
      hw_file_walk{.fd = static_cast<__u64>(file.get()),
                   .only_orphans = choice == FileChoice::orphans ? 1U : 0U});
  // An inode that is freed and used again under the walk takes it back to the start of its mount.
  std::unordered_set<ObjectId> seen;
  std::erase_if(walk.records, [&](const auto& each) { return !seen.insert(each.id).second; });
  return walk;
}

Walk<PageRun> walk_pages(const ProbeSet& probes, PageSize size) {
  return collect<PageRun, hw_page_batch>(probes.programs().list_pages, probes.maps().page_batch,
                                         start_of_pool(probes, size));
}

}  // namespace hugeward
