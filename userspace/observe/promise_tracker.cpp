#include "observe/promise_tracker.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "model/error.hpp"
#include "observe/promise_shares.hpp"

namespace hugeward {
namespace {

constexpr std::chrono::seconds kListingRetry{1};
constexpr std::chrono::seconds kLongestFault{1};
constexpr std::chrono::seconds kPatienceForOneLook{1};
// Filling a large mapping can keep the lock for a while, and that is no fault.
constexpr std::chrono::minutes kLongestBusy{1};

auto identity_of(const Mapping& mapping) {
  return std::tuple(mapping.id, mapping.file_number, mapping.first, mapping.pages);
}

}  // namespace

PromiseTracker::PromiseTracker(Kernel& kernel, const Sysfs& sysfs, KnownCgroups& cgroups, Now now,
                               bool continuous)
    : kernel_(kernel),
      sysfs_(sysfs),
      cgroups_(cgroups),
      now_(std::move(now)),
      continuous_(continuous) {}

void PromiseTracker::note_changed_mappers() { suspects_.merge(kernel_.take_changed_mappers()); }

void PromiseTracker::note_active_cgroups(const ActiveCgroups& active) {
  if (active.empty()) {
    return;
  }
  for (const auto& [cgroup, taken] : active) {
    for (const auto& [size, pages] : taken) {
      taken_since_update_[cgroup][size] += pages;
      last_taken_[cgroup] = now_();
    }
  }
  // Unmapping a shared file changes no counter, and matters once its NUMA nodes are running low.
  const auto may_be_stale = [&](const Mapping& mapping) {
    return active.contains(mapping.cgroup) ||
           (mapping.shared && mapping.nodes.placement(sysfs_.nodes()).confined());
  };
  for (const auto& [pid, mappings] : by_pid_) {
    if (std::ranges::any_of(mappings, may_be_stale)) {
      suspects_.insert(pid);
    }
    if (const auto taken = active.find(mappings.front().cgroup); taken != active.end()) {
      for (const auto& [size, pages] : taken->second) {
        taken_since_listed_[pid][size] += pages;
      }
    }
  }
}

void PromiseTracker::note_resync() {
  suspects_.merge(holders());
  may_list_everybody_ = true;
}

bool PromiseTracker::update(std::vector<Pool>& pools, BySize just_taken) {
  just_taken_ = std::move(just_taken);
  const bool is_first = std::exchange(last_update_, now_()) == Instant();
  std::set<int> suspects = std::exchange(suspects_, {});
  for (const auto& [pid, since] : busy_since_) {
    suspects.insert(pid);
  }
  const bool had_failed = !std::exchange(failure_, {}).empty();
  too_new_.clear();
  // Pinned pages can hide as many promises from the kernel's count.
  must_list_everybody_ =
      must_list_everybody_ || (is_first && std::ranges::any_of(pools, &Pool::total_used));
  counted_.clear();
  for (const Pool& pool : pools) {
    const bool may_be_negative = pool.promised == 0 && pool.total_used() > 0;
    counted_[pool.size] = may_be_negative ? sysfs_.read_promised(pool.size) : pool.promised;
  }
  const BySize before = counted_;
  const bool changed =
      !suspects.empty() || had_failed || may_list_everybody_ || unexplained() != unexplained_;
  if (changed) {
    try {
      reconcile(suspects);
    } catch (const Error& error) {
      failure_ = error.what();
      suspects_ = holders();
      suspects_.merge(suspects);
      unexplained_ = read_unexplained();
    }
  }
  taken_since_update_.clear();
  std::erase_if(last_taken_,
                [&](const auto& entry) { return entry.second + kLongestFault <= last_update_; });
  has_pages_in_transit_ = false;
  for (Pool& pool : pools) {
    pool.promised = std::max<Pages>(
        std::min(before.at(pool.size), counted_.at(pool.size)) + uncounted(pool.size), 0);
    pool.in_transit = pages_in_transit(pool.size);
    has_pages_in_transit_ = has_pages_in_transit_ || pool.in_transit > 0;
  }
  return changed;
}

// A mapping still shows a page as promised until the fault that takes it has ended. The kernel's
// own count gives that away, unless it includes promises that were not listed.
Pages PromiseTracker::pages_in_transit(PageSize size) const {
  if (!is_stale() && (!unexplained_.contains(size) || unexplained_.at(size) <= 0)) {
    return 0;
  }
  return std::ranges::count_if(by_pid_, [&](const auto& holder) {
    return std::ranges::any_of(holder.second, [&](const Mapping& mapping) {
      return mapping.size == size && last_taken_.contains(mapping.cgroup);
    });
  });
}

void PromiseTracker::reconcile(const std::set<int>& suspects) {
  list_again(suspects);
  BySize rest = read_unexplained();
  if (rest != unexplained_) {
    std::set<int> others = holders();
    std::erase_if(others, [&](int pid) { return suspects.contains(pid); });
    list_again(others);
    rest = read_unexplained();
  }
  for (auto& [size, pages] : beyond_reach_) {
    pages = std::min(pages, rest.contains(size) ? rest.at(size) : 0);
  }
  const auto is_new = [&](const auto& entry) {
    return entry.second + uncounted(entry.first) > std::max<Pages>(beyond_reach_[entry.first], 0);
  };
  if (!must_list_everybody_ && !std::ranges::any_of(rest, is_new)) {
    may_list_everybody_ = false;
  } else if (may_list_everybody_ && now_() >= next_full_list_) {
    list_everybody();
    beyond_reach_ = rest = read_unexplained();
  }
  unexplained_ = rest;
  find_uncounted();
  const bool any_shared = std::ranges::any_of(by_pid_, [](const auto& holder) {
    return std::ranges::any_of(holder.second, &Mapping::shared);
  });
  // The kernel sets it too, and a promise that is not listed yet may be why.
  if (any_shared || unexplained_.empty()) {
    kernel_.set_shared_promises(any_shared);
  }
}

// More promises than the kernel counts are also seen when a page is touched during the listing. So
// they are believed only if a second listing finds that nothing has changed.
void PromiseTracker::find_uncounted() {
  BySize excess;
  for (const auto& [size, rest] : unexplained_) {
    if (rest < 0) {
      excess[size] = -rest;
    }
  }
  for (auto& [size, pages] : uncounted_) {
    pages = std::min(pages, excess.contains(size) ? excess.at(size) : 0);
  }
  if (std::ranges::none_of(
          excess, [&](const auto& entry) { return entry.second > uncounted(entry.first); })) {
    return;
  }
  const auto before = std::pair(known_, counted_);
  list_again(holders());
  unexplained_ = read_unexplained();
  const bool is_stale = std::ranges::any_of(
      busy_since_, [&](const auto& busy) { return by_pid_.contains(busy.first); });
  if (!is_stale && before == std::pair(known_, counted_)) {
    uncounted_ = excess;
  }
}

MappingLists PromiseTracker::list(const std::set<int>& pids) {
  MappingLists lists =
      kernel_.list_mappings(pids, continuous_ ? Clock::duration::zero() : kPatienceForOneLook);
  for (const int pid : pids) {
    if (lists.busy.contains(pid)) {
      busy_since_.try_emplace(pid, now_());
      // This list was begun by an earlier update, and ended at some time since the last one.
      if (lists.by_pid.contains(pid) && !lists.by_pid.at(pid).empty()) {
        taken_since_listed_[pid] = taken_since_update_[lists.by_pid.at(pid).front().cgroup];
      }
    } else {
      busy_since_.erase(pid);
      taken_since_listed_.erase(pid);
    }
  }
  return lists;
}

void PromiseTracker::list_again(const std::set<int>& pids) {
  for (const auto& [pid, mappings] : list(pids).by_pid) {
    // A daemon maps, forks and exits, and its child has the shared promise from then on.
    if (mappings.empty() &&
        (!by_pid_.contains(pid) || std::ranges::any_of(by_pid_.at(pid), &Mapping::shared))) {
      may_list_everybody_ = true;
    }
    keep(pid, mappings);
  }
}

void PromiseTracker::list_everybody() {
  const Instant start = now_();
  std::set<int> pids = kernel_.processes();
  pids.merge(holders());
  std::map<int, std::vector<Mapping>> found;
  std::vector<Mapping> all;
  for (auto& [pid, mappings] : list(pids).by_pid) {
    if (by_pid_.contains(pid)) {
      found[pid];
    }
    std::ranges::move(mappings, std::back_inserter(all));
  }
  // Of a database's thousand processes, only the one that stands for the promise is followed.
  for (Mapping& mapping : mappings_that_matter(std::move(all))) {
    found[mapping.process.pid].push_back(std::move(mapping));
  }
  for (const auto& [pid, mappings] : found) {
    keep(pid, mappings);
  }
  may_list_everybody_ = must_list_everybody_ = false;
  // However often promises lose their holders, this takes a fiftieth of the time at most.
  next_full_list_ = now_() + 50 * (now_() - start);
}

void PromiseTracker::keep(int pid, const std::vector<Mapping>& mappings) {
  std::vector<Mapping> promising = mappings_that_matter(mappings);
  if (promising.empty()) {
    by_pid_.erase(pid);
    kernel_.unfollow_mapper(pid);
    return;
  }
  if (kernel_.follow_mapper(pid)) {
    note_too_new(promising, by_pid_[pid]);
  }
  by_pid_[pid] = std::move(promising);
}

void PromiseTracker::note_too_new(const std::vector<Mapping>& now,
                                  const std::vector<Mapping>& before) {
  std::set<decltype(identity_of(now.front()))> known;
  std::ranges::transform(before, std::inserter(known, known.end()), identity_of);
  for (const Mapping& mapping : now) {
    if (!known.contains(identity_of(mapping))) {
      too_new_.insert(mapping.id);
    }
  }
}

std::set<int> PromiseTracker::holders() const {
  std::set<int> pids;
  for (const auto& [pid, mappings] : by_pid_) {
    pids.insert(pid);
  }
  return pids;
}

std::vector<Mapping> PromiseTracker::promising_mappings() const {
  std::vector<Mapping> all;
  for (const auto& [pid, mappings] : by_pid_) {
    all.append_range(mappings);
  }
  return share_out_promises(std::move(all));
}

// A process that could not be listed may have touched its pages since: as many as its cgroup has
// taken. If still more promises are known than the kernel counts, the excess is taken off too.
std::vector<Mapping> PromiseTracker::current_shares() const {
  std::vector<Mapping> shares = promising_mappings();
  BySize rest = unexplained_;
  std::map<int, BySize> taken = taken_since_listed_;
  BySize just_taken = just_taken_;
  const auto take_off = [&](Mapping& share, Pages pages) {
    const Pages touched = std::clamp<Pages>(pages, 0, share.promised);
    share.promised -= touched;
    rest[share.size] += touched;
    return touched;
  };
  auto stale = shares | std::views::filter([&](const Mapping& share) {
                 return !failure_.empty() || busy_since_.contains(share.process.pid);
               });
  for (Mapping& share : stale) {
    Pages& pages = taken[share.process.pid][share.size];
    pages -= take_off(share, pages);
    take_off(share, just_taken[share.size]);
  }
  for (Mapping& share : stale) {
    take_off(share, -rest[share.size] - uncounted(share.size));
  }
  std::erase_if(shares, [&](const Mapping& share) {
    return share.promised == 0 || too_new_.contains(share.id);
  });
  return shares;
}

PromiseTracker::BySize PromiseTracker::unexplained() const {
  BySize rest;
  for (const auto& [size, counted] : counted_) {
    const Pages known = known_.contains(size) ? known_.at(size) : 0;
    if (counted != known) {
      rest[size] = counted - known;
    }
  }
  return rest;
}

// The kernel's count is read after the mappings. Otherwise a page that is touched in between would
// look like a promise without a holder.
PromiseTracker::BySize PromiseTracker::read_unexplained() {
  known_.clear();
  for (const Mapping& mapping : promising_mappings()) {
    known_[mapping.size] += mapping.promised;
  }
  for (auto& [size, counted] : counted_) {
    counted = sysfs_.read_promised(size);
  }
  return unexplained();
}

std::optional<std::vector<Promise>> PromiseTracker::promises() const {
  if (!failure_.empty() && by_pid_.empty()) {
    return std::nullopt;
  }
  std::map<std::tuple<int, PageSize, std::uint64_t, std::uint64_t, bool, bool>, Promise> merged;
  for (const Mapping& mapping : current_shares()) {
    Promise& promise = merged[{mapping.process.pid, mapping.size, mapping.nodes.cpuset,
                               mapping.nodes.policy, mapping.foreign, mapping.for_copies}];
    if (!promise.workload) {
      promise = {.process = mapping.process,
                 .cgroup = cgroups_.path(mapping.cgroup),
                 .workload = cgroups_.workload(mapping.cgroup),
                 .size = mapping.size,
                 .placement = mapping.nodes.placement(sysfs_.nodes()),
                 .charged_elsewhere = mapping.foreign,
                 .will_be_touched = !mapping.for_copies,
                 .confined_mapper = mapping.confined_mapper};
    }
    promise.pages += mapping.promised;
  }
  std::vector<Promise> all;
  all.reserve(merged.size());
  for (auto& [key, promise] : merged) {
    all.push_back(std::move(promise));
  }
  return all;
}

std::optional<Gap> PromiseTracker::gap() const {
  if (!failure_.empty()) {
    return Gap{"the list of mappings", failure_, "new promises, and changes to the known ones",
               "hugeward tries again every second; see whether it is short of memory or of file "
               "descriptors"};
  }
  const auto is_overdue = [&](const auto& entry) {
    return !continuous_ || entry.second + kLongestBusy <= last_update_;
  };
  const auto overdue = std::ranges::find_if(busy_since_, is_overdue);
  if (overdue == busy_since_.end() ||
      std::ranges::none_of(unexplained_, [](const auto& entry) { return entry.second > 0; })) {
    return std::nullopt;
  }
  return Gap{"the list of mappings",
             fmt::format("process {} does not let go of its mmap lock", overdue->first),
             "which promises are that process's",
             fmt::format("this ends when the process does let go; `cat /proc/{}/task/*/stack` "
                         "shows what it is doing",
                         overdue->first)};
}

Instant PromiseTracker::next_due() const {
  const bool is_settled = failure_.empty() && busy_since_.empty() && !has_pages_in_transit_;
  return is_settled ? kNever : last_update_ + kListingRetry;
}

}  // namespace hugeward
