#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "diagnose/claims.hpp"
#include "model/snapshot.hpp"

// Building blocks for messages. Every result is printable.
namespace hugeward::phrase {

std::string pages(Pages count, PageSize size);                          // 48 pages of 2Mi
std::string only(Pages count);                                          // only 3; none
std::string amount(Bytes bytes);                                        // 1.4Gi
std::string nodes(const NodeSet& set);                                  // node 1; nodes 0,2
std::string place(Where where);                                         // node 1; the machine
std::string confinement(const Placement& placement);                    // cpuset; bind policy
std::string process(const Process& process, const Workload& workload);  // upf (pid 8, telco/upf-0)
std::string owners(const CgroupLayout& layout);                         // the host daemons
std::string limit_file(PageSize size, bool on_mapping);                 // hugetlb.2MB.rsvd.max

// "a, b and c", or "a, b, c and 4 more".
std::string list(std::vector<std::string> items);
// Joins the non-empty parts with semicolons.
std::string clauses(const std::vector<std::string>& parts);

// Adds up pages by name, and lists the largest first.
class Tally {
 public:
  void add(const std::string& name, Pages count);
  bool empty() const { return pages_.empty(); }
  // "batch/job-7 has 48 and ovs.service has 2", for the verb "has".
  std::string text(std::string_view verb) const;

 private:
  std::map<std::string, Pages> pages_;
};

using WorkloadFilter = std::function<bool(const Workload&)>;

// "batch/job-7 has 48": who uses a pool's pages on some nodes. Empty if nobody is known to.
std::string users(const Snapshot& snapshot, PageSize size, const NodeSet& set,
                  const WorkloadFilter& wanted = {});

// "upf (pid 8, telco/upf-0) is promised 16", for the promises that `wanted` accepts.
std::string promisees(const Snapshot& snapshot, PageSize size,
                      const std::function<bool(const Promise&)>& wanted);

// Like promisees(), for all of a pool's promises, including those of no known process.
std::string all_promisees(const Snapshot& snapshot, PageSize size);

// "node 0 has 64 free", of the nodes outside a set.
std::string free_outside(const std::map<NodeId, Pages>& free, const NodeSet& set);
std::string free_outside(const Pool& pool, const NodeSet& set);

// Appends the suffix, unless `text` is empty.
std::string with_suffix(std::string text, std::string_view suffix);

}  // namespace hugeward::phrase
