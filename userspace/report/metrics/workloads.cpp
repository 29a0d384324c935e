#include <map>
#include <string_view>
#include <tuple>

#include "diagnose/lookup.hpp"
#include "model/text.hpp"
#include "report/metrics/families.hpp"
#include "report/reports.hpp"

namespace hugeward {
namespace {

using SeriesNames =
    std::tuple<std::string_view, std::string_view, std::string_view, std::string_view, PageSize>;

SeriesNames series_names(const Use& use) {
  const Workload& workload = *use.workload;
  return {workload.pod, workload.pod_namespace, workload.container, workload.unit, use.size};
}

Labels with_place(const Labels& workload, std::optional<NodeId> node, PageSize size) {
  Labels labels;
  labels.reserve(workload.size() + 2);
  labels.assign(workload.begin(), workload.end());
  labels.push_back(node_label(node));
  labels.push_back(size_label(size));
  return labels;
}

}  // namespace

Labels workload_labels(const Workload& workload, bool shares_names) {
  const bool nameless = workload.pod.empty() && workload.unit.empty();
  return {group_label(workload.group),
          {"namespace", printable(workload.pod_namespace)},
          {"pod", printable(workload.pod)},
          {"container", printable(workload.container)},
          {"unit", printable(workload.unit)},
          {"cgroup", nameless || shares_names ? printable(workload.cgroup) : ""}};
}

void add_workload_metrics(Exposition& exposition, const Snapshot& snapshot,
                          std::size_t max_workloads) {
  const Family used =
      exposition.gauge("hugeward_workload_used_bytes", "Pages that a workload has on a node.");
  const Family promised = exposition.gauge(
      "hugeward_workload_promised_bytes", "Pages that a workload has mapped, but not touched yet.");
  const Family limit =
      exposition.gauge("hugeward_workload_limit_bytes",
                       "The lowest hugetlb limit on a workload or on a cgroup above it.");
  const std::vector<const Use*> uses = largest_uses(snapshot, max_workloads);
  std::map<SeriesNames, int> namesakes;
  for (const Use* use : uses) {
    ++namesakes[series_names(*use)];
  }
  std::map<std::pair<std::string_view, PageSize>, Pages> promises;
  for (const Promise& promise : promises_of(snapshot)) {
    promises[{promise.workload->cgroup, promise.size}] += promise.pages;
  }
  for (const Use* use : uses) {
    const Labels labels = workload_labels(*use->workload, namesakes.at(series_names(*use)) > 1);
    for (const auto& [node, pages] : use->by_node) {
      used.add(use->size.bytes_of(pages), with_place(labels, node, use->size));
    }
    if (use->by_node.empty()) {
      used.add(0, with_place(labels, std::nullopt, use->size));
    }
    if (const auto found = promises.find({use->workload->cgroup, use->size});
        found != promises.end()) {
      promised.add(use->size.bytes_of(found->second), with_place(labels, std::nullopt, use->size));
    }
    if (const std::optional<Bytes> bytes = limit_of(*use, snapshot.cgroups)) {
      limit.add(*bytes, with_place(labels, std::nullopt, use->size));
    }
  }
  exposition
      .gauge("hugeward_workloads_omitted",
             "Workloads without series, because there are more than --max-workloads.")
      .add(std::ssize(snapshot.uses) - std::ssize(uses));
}

}  // namespace hugeward
