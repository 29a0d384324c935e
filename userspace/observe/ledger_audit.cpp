#include "observe/ledger_audit.hpp"

#include <algorithm>
#include <utility>

#include "model/error.hpp"

namespace hugeward {
namespace {

// While pages are being taken and freed, the two counts nearly always differ by a few.
constexpr std::chrono::seconds kLongestDifference{3};
// After a repair, we pause this many times as long as it took.
constexpr int kRepairPause = 50;
constexpr std::chrono::minutes kGapMemory{10};

}  // namespace

void LedgerAudit::take_first_census(const std::vector<Pool>& pools) {
  repair(UseTable().differences(pools));
}

bool LedgerAudit::check(const UseTable& use, const std::vector<Pool>& pools, bool moving) {
  const Instant now = now_();
  const Differences differences = use.differences(pools);
  if (differences.empty() || differences == beyond_repair_) {
    differs_since_ = kNever;
    if (differences.empty()) {
      is_explained_ = false;
      failure_.clear();
    }
    return false;
  }
  differs_since_ = std::min(differs_since_, now);
  if (now < next_repair_ || (moving && now < differs_since_ + kLongestDifference)) {
    return false;
  }
  repaired_ = moving ? Differences() : differences;
  pools_at_repair_ = pools;
  repair(differences);
  differs_since_ = kNever;
  next_repair_ = now_() + kRepairPause * (now_() - now);
  return true;
}

void LedgerAudit::repair(const Differences& differences) {
  std::set<PageSize> lacking;
  for (const auto& [place, pages] : differences) {
    if (pages > 0) {
      lacking.insert(place.first);
    }
  }
  failure_.clear();
  try {
    if (std::ranges::any_of(differences, [](const auto& entry) { return entry.second < 0; })) {
      kernel_.sweep_ledger();
    }
    for (const PageSize size : lacking) {
      is_explained_ = !kernel_.take_census(size) || is_explained_;
    }
  } catch (const Error& error) {
    failure_ = error.what();
    is_explained_ = true;
  }
}

void LedgerAudit::conclude(const UseTable& use, const std::vector<Pool>& pools, bool moving) {
  if (moving) {
    return;
  }
  beyond_repair_ = use.differences(pools);
  // If nothing moved and a repair has changed the ledger, the kernel has gone round the hooks. The
  // pools can change without any hook, as while the kernel gathers surplus pages for an mmap.
  if (!repaired_.empty() && repaired_ != use.differences(pools_at_repair_) && !is_explained_ &&
      full_until_.empty() && kernel_.can(Ability::see_pages_migrate)) {
    bypassed_until_ = now_() + kGapMemory;
  }
}

void LedgerAudit::add_gaps(std::vector<Gap>& gaps) {
  const Instant now = now_();
  for (const std::string& table : kernel_.take_full_tables()) {
    full_until_[table] = now + kGapMemory;
  }
  std::erase_if(full_until_, [&](const auto& entry) { return entry.second <= now; });
  for (const auto& [table, until] : full_until_) {
    gaps.push_back(
        {"the table of " + table, "it has lately been full",
         "exact numbers for the workloads that found no room",
         "look for whatever makes thousands of cgroups or processes that ask for hugepages"});
  }
  if (!failure_.empty()) {
    gaps.push_back({"the census of used pages", failure_, "the group of pages that no probe saw",
                    "hugeward tries again every 30 s; see whether it is short of memory"});
  }
  if (now < bypassed_until_) {
    gaps.push_back({"the count of pages taken",
                    "the kernel has lately taken or freed pages that no probe saw",
                    "allocations and spills",
                    "see that kernel.ftrace_enabled is 1, and restart hugeward; if it comes back, "
                    "this kernel needs a newer hugeward"});
  }
}

Instant LedgerAudit::next_due() const {
  return differs_since_ == kNever ? kNever
                                  : std::max(next_repair_, differs_since_ + kLongestDifference);
}

}  // namespace hugeward
