#include "observe/promise_shares.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <utility>

namespace hugeward {
namespace {

Pages less_or_zero(Pages amount, Pages less) { return amount - std::min(amount, less); }

// The ranges of one file that are spoken for.
class Ranges {
 public:
  // Returns how many of these pages were already.
  Pages add(Pages from, Pages to) {
    const Pages first = from;
    const Pages end = to;
    Pages overlap = 0;
    for (auto range = by_end_.lower_bound(first); range != by_end_.end() && range->second <= end;
         range = by_end_.erase(range)) {
      overlap += std::min(range->first, end) - std::max(range->second, first);
      from = std::min(from, range->second);
      to = std::max(to, range->first);
    }
    by_end_[to] = from;
    return overlap;
  }

 private:
  std::map<Pages, Pages> by_end_;
};

// Calls `visit` with each run of neighbours that have the same key.
template <typename Key, typename Visit>
void for_each_run(std::span<Mapping> mappings, Key key, Visit visit) {
  while (!mappings.empty()) {
    const auto end = std::ranges::find_if(
        mappings, [&](const Mapping& next) { return key(next) != key(mappings.front()); });
    visit(std::span(mappings.begin(), end));
    mappings = {end, mappings.end()};
  }
}

auto file_of(const Mapping& mapping) { return std::pair(mapping.shared, mapping.file); }
auto pid_of(const Mapping& mapping) { return mapping.process.pid; }
auto policy_of(const Mapping& mapping) { return mapping.nodes.policy; }

// Lowers each `covered` to the pages that no mapping before it covers. A confined mapping comes
// first, since it is the one that can be refused, and then the opener's.
void settle_overlaps(std::vector<Mapping>& mappings) {
  std::erase_if(mappings, [](const Mapping& mapping) { return mapping.promised == 0; });
  std::ranges::sort(mappings, {}, [](const Mapping& mapping) {
    return std::tuple(file_of(mapping), !mapping.confined, !mapping.opener, pid_of(mapping));
  });
  for_each_run(mappings, file_of, [](std::span<Mapping> file) {
    Ranges ranges;
    for (Mapping& mapping : file) {
      mapping.covered =
          less_or_zero(mapping.covered, ranges.add(mapping.first, mapping.first + mapping.pages));
    }
  });
  std::erase_if(mappings, [](const Mapping& mapping) {
    return mapping.shared && mapping.covered == 0 && !mapping.opener;
  });
  std::ranges::sort(mappings, {}, [](const Mapping& mapping) {
    return std::tuple(file_of(mapping), !mapping.opener, pid_of(mapping), policy_of(mapping));
  });
}

// Another process may confine the pages, but they are still promised to the one that opened the
// file.
void give_to_opener(Mapping& share, const Mapping& opener) {
  if (opener.opener && !share.opener && share.first < opener.first + opener.pages &&
      opener.first < share.first + share.pages && share.confined) {
    share.confined_mapper = std::exchange(share.process, opener.process);
    share.cgroup = opener.cgroup;
    share.foreign = opener.foreign;
  }
}

// The mappings were listed at different moments, so it goes by the latest counts.
void share_out_file(std::span<Mapping> file, std::vector<Mapping>& shares) {
  const auto used = std::ranges::max(file, {}, &Mapping::file_used).file_used;
  auto left = std::ranges::min(file, {}, &Mapping::promised).promised;
  const auto give = [&](Mapping to, Pages pages) {
    to.promised = std::min(pages, left);
    left -= to.promised;
    if (to.promised > 0) {
      give_to_opener(to, file.front());
      shares.push_back(to);
    }
  };
  for_each_run(file, pid_of, [&](std::span<Mapping> process) {
    Mapping anywhere = process.front();
    Pages covered = 0;
    Pages given = 0;
    for_each_run(process, policy_of, [&](std::span<Mapping> alike) {
      const Pages before = covered;
      for (const Mapping& mapping : alike) {
        covered += mapping.covered;
      }
      const Pages share = less_or_zero(covered - before, used);
      give(alike.front(), share);
      given += share;
      anywhere.nodes.policy |= policy_of(alike.front());
    });
    give(anywhere, less_or_zero(covered, used + given));
  });
}

}  // namespace

std::vector<Mapping> mappings_that_matter(std::vector<Mapping> mappings) {
  std::map<ObjectId, Pages> covered;
  for (const Mapping& mapping : mappings) {
    covered[mapping.id] = mapping.covered;
  }
  settle_overlaps(mappings);
  for (Mapping& mapping : mappings) {
    mapping.covered = covered[mapping.id];
  }
  return mappings;
}

std::vector<Mapping> share_out_promises(std::vector<Mapping> mappings) {
  settle_overlaps(mappings);
  std::vector<Mapping> shares;
  for_each_run(mappings, file_of, [&](std::span<Mapping> file) {
    if (file.front().shared) {
      share_out_file(file, shares);
    } else {
      shares.append_range(file);
    }
  });
  return shares;
}

}  // namespace hugeward
