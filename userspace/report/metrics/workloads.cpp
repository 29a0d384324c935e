#include "report/metrics/workloads.hpp"

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "report/reports.hpp"

namespace hugeward {
namespace {

constexpr std::size_t kWorkloadBlocks = 32;

// Equal for workloads whose labels would be equal without the cgroup.
std::size_t hash_of_names(const Workload& workload) {
  std::size_t hash = 0;
  for (const std::string* name :
       {&workload.pod_namespace, &workload.pod, &workload.container, &workload.unit}) {
    hash = hash * 31 + (name->empty() ? 0 : std::hash<std::string>{}(*name));
  }
  return hash;
}

std::vector<const Use*> shown_uses(const Snapshot& snapshot, std::size_t max_workloads) {
  if (snapshot.uses.size() > max_workloads) {
    std::vector<const Use*> uses = largest_uses(snapshot, max_workloads);
    std::sort(uses.begin(), uses.end());
    return uses;
  }
  std::vector<const Use*> uses(snapshot.uses.size());
  std::transform(snapshot.uses.begin(), snapshot.uses.end(), uses.begin(),
                 [](const Use& use) { return &use; });
  return uses;
}

}  // namespace

void WorkloadMetrics::update(const Snapshot& snapshot, std::size_t max_workloads) {
  limits_.follow(snapshot.cgroups);
  const std::vector<const Use*> uses = shown_uses(snapshot, max_workloads);
  // A restarted container shares its names with its predecessor, whose pages may outlive it.
  std::vector<std::size_t> hashes;
  std::unordered_map<std::size_t, int> namesakes(uses.size());
  for (const Use* use : uses) {
    hashes.push_back(hash_of_names(*use->workload));
    ++namesakes[hashes.back() + use->size.bytes];
  }
  for (std::size_t i = 0; i < uses.size(); ++i) {
    const Use& use = *uses[i];
    const bool nameless = use.workload->pod.empty() && use.workload->unit.empty();
    const bool with_cgroup = nameless || namesakes[hashes[i] + use.size.bytes] > 1;
    const std::size_t block =
        (with_cgroup ? std::hash<std::string>{}(use.workload->cgroup) : hashes[i]) %
        kWorkloadBlocks;
    const auto add = [&](Family& family, Bytes bytes, std::optional<NodeId> node) {
      family.add({static_cast<double>(bytes), node, use.size, {}, use.workload, with_cgroup},
                 block);
    };
    for (const auto& [node, pages] : use.by_node) {
      add(used_, use.size.bytes_of(pages), node);
    }
    if (use.by_node.empty()) {
      add(used_, 0, std::nullopt);
    }
    if (const auto limit = limits_.limit(use, snapshot.cgroups)) {
      add(limit_, *limit, std::nullopt);
    }
  }
  omitted_.add({.value = static_cast<double>(snapshot.uses.size() - uses.size())});
  for (Family* family : {&used_, &limit_, &omitted_}) {
    family->commit();
  }
}

void WorkloadMetrics::collect(std::vector<Fragment*>& fragments) {
  for (Family* family : {&used_, &limit_, &omitted_}) {
    family->collect(fragments);
  }
}

}  // namespace hugeward
