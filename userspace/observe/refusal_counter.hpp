#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "model/failure.hpp"

namespace hugeward {

// Adds up each workload's refusals, and forgets a count an hour after it last grew.
class RefusalCounter {
 public:
  static constexpr std::size_t kMostCounts = 256;

  // Takes all recent failures each time, and adds what is new in them.
  void update(const std::vector<Failure>& failures, Instant now);

  const std::vector<RefusalCount>& counts() const { return counts_; }

 private:
  RefusalCount& count_for(const Failure& failure);

  std::vector<RefusalCount> counts_;
  std::map<std::uint64_t, std::int64_t> counted_;  // by the failure's id
};

}  // namespace hugeward
