#pragma once

#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "model/snapshot.hpp"

namespace hugeward {

// Adds up who uses which pages, whatever the source, and squares that with the kernel's totals.
class UseTable {
 public:
  // Lists a workload that asked for pages, whether or not it has any.
  Use& list(const WorkloadRef& workload, PageSize size);
  void add(const WorkloadRef& workload, PageSize size, NodeId node, Pages pages);
  void add_owners_touched_for_pods(PageSize size, NodeId node, Pages pages);

  // How many more pages the kernel counts as used than this table has, wherever they differ.
  std::map<std::pair<PageSize, NodeId>, Pages> differences(const std::vector<Pool>& pools) const;

  // Whether some node has more pages here than the kernel counts as used.
  bool exceeds(const std::vector<Pool>& pools) const;

  // Pages that nobody accounts for go to group `unknown`, and so do all of a node's where the
  // table has too many.
  void fill_groups(std::vector<Pool>& pools) const;

  // Where the table has too many because pages were freed just now, counts those as used still.
  void hold_back_freed(std::vector<Pool>& pools) const;

  std::vector<Use> uses() const;

 private:
  struct Share {
    ByGroup<Pages> used;
    Pages total = 0;
    Pages owners_touched_for_pods = 0;
  };

  Share share(PageSize size, NodeId node) const;

  // The key's text belongs to the workload in the value.
  std::map<std::pair<std::string_view, PageSize>, Use> uses_;
  std::map<std::pair<PageSize, NodeId>, Share> shares_;
};

}  // namespace hugeward
