#include "diagnose/phrases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "diagnose/lookup.hpp"
#include "model/text.hpp"

namespace hugeward::phrase {
namespace {

constexpr std::size_t kMostNamed = 3;

}  // namespace

std::string pages(Pages count, PageSize size) {
  return fmt::format("{} page{} of {}", count, count == 1 ? "" : "s", size.name());
}

std::string only(Pages count) { return count == 0 ? "none" : fmt::format("only {}", count); }

std::string amount(Bytes bytes) {
  constexpr std::array kUnits{"Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
  if (bytes < 1024) {
    return std::to_string(bytes);
  }
  std::size_t unit = 0;
  double value = static_cast<double>(bytes) / 1024;
  for (; value >= 1024; value /= 1024) {
    ++unit;
  }
  return fmt::format("{:.{}g}{}", value, value < 999 ? 3 : 4, kUnits.at(unit));
}

std::string nodes(const NodeSet& set) {
  return (set.size() == 1 ? "node " : "nodes ") + set.to_string();
}

std::string place(Where where) { return where ? nodes({*where}) : "the machine"; }

std::string confinement(const Placement& placement) {
  if (placement.by_cpuset && placement.by_policy) {
    return "cpuset and bind policy";
  }
  return placement.by_cpuset ? "cpuset" : "bind policy";
}

std::string process(const Process& process, const Workload& workload) {
  const bool nameless = workload.cgroup.size() <= 1 && workload.unit.empty();
  return fmt::format("{} (pid {}{})", printable(process.comm), process.pid,
                     nameless && workload.pod.empty() ? "" : ", " + workload.label());
}

std::string owners(const CgroupLayout& layout) {
  std::vector<std::string> cgroups;
  for (const std::string& cgroup : {layout.system, layout.kube}) {
    if (!cgroup.empty() && (cgroups.empty() || layout.system != layout.kube)) {
      cgroups.push_back(printable(cgroup));
    }
  }
  return layout.is_owner(Group::other) ? "the host's daemons" : "the daemons in " + list(cgroups);
}

std::string limit_file(PageSize size, bool on_mapping) {
  return fmt::format("hugetlb.{}.{}max", size.cgroup_name(), on_mapping ? "rsvd." : "");
}

std::string list(std::vector<std::string> items) {
  if (items.size() > kMostNamed + 1) {
    const std::size_t more = items.size() - kMostNamed;
    items.resize(kMostNamed);
    items.push_back(fmt::format("{} more", more));
  }
  std::string text;
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (index > 0) {
      text += index + 1 == items.size() ? " and " : ", ";
    }
    text += items[index];
  }
  return text;
}

std::string clauses(const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts) {
    text += text.empty() || part.empty() ? "" : "; ";
    text += part;
  }
  return text;
}

void Tally::add(const std::string& name, Pages count) {
  if (count > 0) {
    pages_[name] += count;
  }
}

std::string Tally::text(std::string_view verb) const {
  std::vector<std::pair<std::string_view, Pages>> ranked(pages_.begin(), pages_.end());
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  const std::size_t named = ranked.size() > kMostNamed + 1 ? kMostNamed : ranked.size();
  std::vector<std::string> items;
  Pages rest = 0;
  for (const auto& [name, count] : ranked) {
    if (items.size() < named) {
      items.push_back(fmt::format("{} {} {}", name, verb, count));
    } else {
      rest += count;
    }
  }
  if (rest > 0) {
    items.push_back(fmt::format("{} others {} in all", ranked.size() - named, rest));
  }
  return list(items);
}

std::string users(const Snapshot& snapshot, PageSize size, const NodeSet& set,
                  const WorkloadFilter& wanted) {
  Tally tally;
  for (const Use& use : snapshot.uses) {
    if (use.size != size || (wanted && !wanted(*use.workload))) {
      continue;
    }
    Pages count = 0;
    for (const auto& [node, used] : use.by_node) {
      count += set.contains(node) ? used : 0;
    }
    if (count > 0) {
      tally.add(use.workload->cgroup == "/" ? "the root cgroup" : use.workload->label(), count);
    }
  }
  return tally.text("has");
}

std::string promisees(const Snapshot& snapshot, PageSize size,
                      const std::function<bool(const Promise&)>& wanted) {
  Tally tally;
  for (const Promise& promise : promises_of(snapshot)) {
    if (promise.size == size && wanted(promise)) {
      std::string name = process(promise.process, *promise.workload);
      if (const auto& mapper = promise.confined_mapper) {
        name += fmt::format(", whose file the confined process {} (pid {}) also maps,",
                            printable(mapper->comm), mapper->pid);
      }
      tally.add(name, promise.pages);
    }
  }
  return tally.text("is promised");
}

std::string all_promisees(const Snapshot& snapshot, PageSize size) {
  const Pool* pool = snapshot.find(size);
  const Pages rest = pool != nullptr && snapshot.promises ? unplaced_promises(snapshot, *pool) : 0;
  return clauses({promisees(snapshot, size, [](const Promise&) { return true; }),
                  rest == 0 ? ""
                            : fmt::format("files, segments or mounts that no process maps are "
                                          "promised {}, and `hugeward who` lists them",
                                          rest)});
}

std::string free_outside(const std::map<NodeId, Pages>& free, const NodeSet& set) {
  Tally tally;
  for (const auto& [node, count] : free) {
    tally.add(nodes({node}), set.contains(node) ? 0 : count);
  }
  return with_suffix(tally.text("has"), " free");
}

std::string free_outside(const Pool& pool, const NodeSet& set) {
  std::map<NodeId, Pages> free;
  for (const NodePool& share : pool.nodes) {
    free[share.node] = share.free;
  }
  return free_outside(free, set);
}

std::string with_suffix(std::string text, std::string_view suffix) {
  if (!text.empty()) {
    text += suffix;
  }
  return text;
}

}  // namespace hugeward::phrase
