#include "diagnose/supply.hpp"

#include <algorithm>
#include <limits>

namespace hugeward {

Supply::Supply(const Pool& pool, Pages anywhere) {
  for (const NodePool& share : pool.nodes) {
    sources_.push_back({share.node, share.free});
  }
  if (anywhere > 0) {
    sources_.push_back({std::nullopt, anywhere});
  }
}

Pages Supply::serve(const NodeSet& allowed, Pages pages) {
  const auto index = static_cast<std::size_t>(
      std::ranges::find(demands_, allowed, &Demand::allowed) - demands_.begin());
  if (index == demands_.size()) {
    demands_.push_back({allowed, std::vector<Pages>(sources_.size())});
  }
  Pages wanted = pages;
  while (wanted > 0) {
    const Search search = search_from(index);
    if (!search.found) {
      demands_[index].unserved += wanted;
      break;
    }
    wanted -= shift_along(search, *search.found, wanted);
  }
  return pages - wanted;
}

Pages Supply::spare(const NodeSet& allowed) const {
  return Supply(*this).serve(allowed, std::numeric_limits<Pages>::max() / 2);
}

std::vector<NodeSet> Supply::overdrawn() const {
  std::vector<NodeSet> sets;
  for (std::size_t demand = 0; demand < demands_.size(); ++demand) {
    if (demands_[demand].unserved == 0) {
      continue;
    }
    const Search search = search_from(demand);
    NodeSet reached = demands_[demand].allowed;
    for (std::size_t source = 0; source < sources_.size(); ++source) {
      if (const auto node = sources_[source].node; node && search.steps[source].reached) {
        reached.insert(*node);
      }
    }
    const auto overlapping = std::ranges::partition(
        sets, [&](const NodeSet& earlier) { return (earlier & reached).empty(); });
    for (const NodeSet& earlier : overlapping) {
      reached = reached | earlier;
    }
    sets.erase(overlapping.begin(), overlapping.end());
    sets.push_back(reached);
  }
  return sets;
}

// Searching breadth first keeps the number of searches independent of the number of pages.
Supply::Search Supply::search_from(std::size_t demand) const {
  Search search{std::vector<Step>(sources_.size())};
  std::vector<bool> queued(demands_.size());
  std::vector<Step> queue{{true, demand, std::nullopt}};
  queued[demand] = true;
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const Step step = queue[next];
    for (std::size_t source = 0; source < sources_.size(); ++source) {
      const auto node = sources_[source].node;
      if (search.steps[source].reached ||
          (node && !demands_[step.demand].allowed.contains(*node))) {
        continue;
      }
      search.steps[source] = step;
      if (sources_[source].left > 0) {
        search.found = source;
        return search;
      }
      for (std::size_t other = 0; other < demands_.size(); ++other) {
        if (!queued[other] && demands_[other].served[source] > 0) {
          queued[other] = true;
          queue.push_back({true, other, source});
        }
      }
    }
  }
  return search;
}

Pages Supply::shift_along(const Search& search, std::size_t end, Pages wanted) {
  Pages pages = std::min(wanted, sources_[end].left);
  for (Step step = search.steps[end]; step.gives_back; step = search.steps[*step.gives_back]) {
    pages = std::min(pages, demands_[step.demand].served[*step.gives_back]);
  }
  sources_[end].left -= pages;
  for (std::optional source = end; source;) {
    const Step step = search.steps[*source];
    demands_[step.demand].served[*source] += pages;
    source = step.gives_back;
    if (source) {
      demands_[step.demand].served[*source] -= pages;
    }
  }
  return pages;
}

}  // namespace hugeward
