#include "observe/refusal_counter.hpp"

#include <algorithm>

#include "observe/fair_share.hpp"

namespace hugeward {
namespace {

constexpr std::chrono::hours kCountLife{1};

}  // namespace

RefusalCount& RefusalCounter::count_for(const Failure& failure) {
  const std::string identity = failure.workload->identity();
  const auto found = std::ranges::find_if(counts_, [&](const RefusalCount& count) {
    return count.size == failure.size && count.cause == failure.cause &&
           count.outcome == failure.outcome && count.workload->identity() == identity;
  });
  if (found != counts_.end()) {
    return *found;
  }
  return counts_.emplace_back(
      RefusalCount{failure.workload, failure.size, failure.cause, failure.outcome});
}

void RefusalCounter::update(const std::vector<Failure>& failures, Instant now) {
  std::map<std::uint64_t, std::int64_t> counted;
  for (const Failure& failure : failures) {
    counted[failure.id] = failure.count;
    if (const std::int64_t added = failure.count - counted_[failure.id]; added > 0) {
      RefusalCount& count = count_for(failure);
      count.count += added;
      count.last = std::max(count.last, failure.last);
    }
  }
  counted_ = std::move(counted);
  std::erase_if(counts_, [&](const RefusalCount& count) { return count.last < now - kCountLife; });
  trim_fairly(counts_, kMostCounts);
}

}  // namespace hugeward
