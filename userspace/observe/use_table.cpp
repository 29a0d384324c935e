#include "observe/use_table.hpp"

#include <algorithm>

namespace hugeward {

Use& UseTable::list(const WorkloadRef& workload, PageSize size) {
  return uses_.try_emplace({workload->cgroup, size}, Use{workload, size}).first->second;
}

void UseTable::add(const WorkloadRef& workload, PageSize size, NodeId node, Pages pages) {
  if (pages <= 0) {
    return;
  }
  if (workload->group != Group::unknown) {
    list(workload, size).by_node[node] += pages;
  }
  Share& sums = shares_[{size, node}];
  sums.used[workload->group] += pages;
  sums.total += pages;
}

void UseTable::add_owners_touched_for_pods(PageSize size, NodeId node, Pages pages) {
  shares_[{size, node}].owners_touched_for_pods += pages;
}

UseTable::Share UseTable::share(PageSize size, NodeId node) const {
  const auto found = shares_.find({size, node});
  return found == shares_.end() ? Share{} : found->second;
}

std::map<std::pair<PageSize, NodeId>, Pages> UseTable::differences(
    const std::vector<Pool>& pools) const {
  std::map<std::pair<PageSize, NodeId>, Pages> found;
  for (const Pool& pool : pools) {
    for (const NodePool& node : pool.nodes) {
      if (const Pages more = node.total_used() - share(pool.size, node.node).total; more != 0) {
        found[{pool.size, node.node}] = more;
      }
    }
  }
  return found;
}

bool UseTable::exceeds(const std::vector<Pool>& pools) const {
  return std::ranges::any_of(pools, [&](const Pool& pool) {
    return std::ranges::any_of(pool.nodes, [&](const NodePool& node) {
      return share(pool.size, node.node).total > node.total_used();
    });
  });
}

void UseTable::hold_back_freed(std::vector<Pool>& pools) const {
  for (Pool& pool : pools) {
    for (NodePool& node : pool.nodes) {
      const Pages freed = share(pool.size, node.node).total - node.total_used();
      node.free -= std::clamp<Pages>(freed, 0, node.free);
    }
  }
}

void UseTable::fill_groups(std::vector<Pool>& pools) const {
  for (Pool& pool : pools) {
    for (NodePool& node : pool.nodes) {
      Share sums = share(pool.size, node.node);
      if (sums.total > node.total_used()) {
        sums = {};
      }
      node.used = sums.used;
      node.used[Group::unknown] += node.total_used() - sums.total;
      node.owners_touched_for_pods = sums.owners_touched_for_pods;
    }
  }
}

std::vector<Use> UseTable::uses() const {
  std::vector<Use> sorted;
  sorted.reserve(uses_.size());
  for (const auto& [key, use] : uses_) {
    sorted.push_back(use);
  }
  return sorted;
}

}  // namespace hugeward
