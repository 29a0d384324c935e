#include "report/metrics/metrics.hpp"

#include <map>
#include <set>
#include <tuple>

#include "diagnose/findings.hpp"
#include "model/version.hpp"
#include "report/metrics/enforcement.hpp"
#include "report/metrics/exposition.hpp"
#include "report/metrics/workloads.hpp"
#include "report/reports.hpp"

namespace hugeward {
namespace {

constexpr MetricKind kGauge = MetricKind::gauge;
constexpr MetricKind kCounter = MetricKind::counter;

Series sample(std::int64_t value, std::optional<NodeId> node = {},
              std::optional<PageSize> size = {}, Series::Label first = {},
              Series::Label second = {}) {
  return {static_cast<double>(value), node, size, {first, second}};
}

template <typename Counts>
std::int64_t count_at(const Counts& counts, const typename Counts::key_type& key) {
  const auto found = counts.find(key);
  return found != counts.end() ? found->second : 0;
}

// The series of one kind of finding, and whether each is raised.
using Places = std::map<std::pair<std::optional<PageSize>, std::optional<NodeId>>, bool>;

bool has_size(Scope scope) { return scope != Scope::machine && scope != Scope::node; }
bool has_node(Scope scope) { return scope != Scope::machine && scope != Scope::size; }

Places quiet_places(Scope scope, const Snapshot& snapshot) {
  std::vector<std::optional<PageSize>> sizes(has_size(scope) ? 0 : 1);
  if (has_size(scope)) {
    for (const Pool& pool : snapshot.pools) {
      sizes.emplace_back(pool.size);
    }
  }
  Places places;
  for (const auto& size : sizes) {
    if (!has_node(scope) || scope == Scope::node_and_total) {
      places[{size, std::nullopt}] = false;
    }
    if (has_node(scope)) {
      for (const NodeMemory& node : snapshot.nodes) {
        places[{size, node.node}] = false;
      }
    }
  }
  return places;
}

void raise_places(const Finding& finding, Places& places) {
  const auto size = has_size(finding.kind.scope) ? finding.size : std::nullopt;
  if (!has_node(finding.kind.scope) || finding.nodes.empty()) {
    places[{size, std::nullopt}] = true;
    return;
  }
  for (const NodeId node : finding.nodes) {
    places[{size, node}] = true;
  }
}

}  // namespace

struct Metrics::Families {
  Family capacity{"hugeward_capacity_bytes", kGauge, "A node's hugepages, less its surplus."};
  Family free{"hugeward_free_bytes", kGauge, "A node's free hugepages, promised ones among them."};
  Family reserved{"hugeward_reserved_bytes", kGauge, "Set aside on a node for host daemons."};
  Family allocatable{"hugeward_allocatable_bytes", kGauge, "What pods may use on a node."};
  Family used{"hugeward_used_bytes", kGauge, "Pages taken on a node, by the group charged."};
  Family allocations{"hugeward_allocations_total", kCounter, "Pages taken on a node so far."};
  Family spills{"hugeward_spills_total", kCounter,
                "Pages that were wanted on this node and landed on another."};
  Family promised{"hugeward_promised_bytes", kGauge, "Pages mapped, but not touched yet."};
  Family surplus{"hugeward_surplus_bytes", kGauge, "Pages that the kernel added beyond capacity."};
  Family room{"hugeward_room_to_overcommit_bytes", kGauge,
              "Surplus pages that the kernel may still add."};
  Family machine_reserved{"hugeward_machine_reserved_bytes", kGauge,
                          "Set aside on the whole machine for host daemons."};
  Family machine_allocatable{"hugeward_machine_allocatable_bytes", kGauge,
                             "What pods may use on the whole machine."};
  Family failures{"hugeward_failures_total", kCounter,
                  "Refused faults and calls of mmap, shmget and fallocate."};
  Family finding{"hugeward_finding", kGauge, "1 while a finding stands, else 0."};
  Family memory_free{"hugeward_memory_free_bytes", kGauge, "A node's free ordinary memory."};
  Family pressure{"hugeward_memory_pressure_seconds_total", kCounter,
                  "Time during which some task waited for memory."};
  Family probe_attached{"hugeward_probe_attached", kGauge, "1 if a BPF probe is attached, else 0."};
  Family events_lost{"hugeward_events_lost_total", kCounter,
                     "Events that the kernel had no room to record, or whose hook it skipped."};
  Family build_info{"hugeward_build_info", kGauge, "Always 1; the label is the release."};
  WorkloadMetrics workloads;
  EnforcementMetrics enforcement;
  std::set<std::string> probe_names;  // the series refer to these

  std::vector<Family*> of_machine() {
    return {&capacity,       &free,        &reserved,         &allocatable,
            &used,           &allocations, &spills,           &promised,
            &surplus,        &room,        &machine_reserved, &machine_allocatable,
            &failures,       &finding,     &memory_free,      &pressure,
            &probe_attached, &events_lost, &build_info};
  }

  std::vector<Fragment*> fragments() {
    std::vector<Fragment*> all;
    for (Family* family : of_machine()) {
      family->collect(all);
    }
    enforcement.collect(all);
    workloads.collect(all);
    return all;
  }

  void add_pool(const PoolReport& pool);
  void add_allocations(const Pool& pool, const Counters& counters);
  void add_failures(PageSize size, const Counters& counters);
  void add_findings(const Snapshot& snapshot, const std::vector<Finding>& findings);
  void add_health(const Snapshot& snapshot);
};

void Metrics::Families::add_pool(const PoolReport& pool) {
  const auto add_known = [&](Family& family, std::optional<Bytes> bytes,
                             std::optional<NodeId> node) {
    if (bytes) {
      family.add(sample(*bytes, node, pool.size));
    }
  };
  for (const auto& [node, amounts] : pool.nodes) {
    add_known(capacity, amounts.capacity, node);
    add_known(free, amounts.free, node);
    add_known(reserved, amounts.reserved, node);
    add_known(allocatable, amounts.allocatable, node);
    for (const Group group : kGroups) {
      used.add(sample(amounts.used[group], node, pool.size, {"group", name_of(group)}));
    }
  }
  add_known(promised, pool.promised, {});
  add_known(surplus, pool.total.surplus, {});
  add_known(room, pool.room_to_overcommit, {});
  add_known(machine_reserved, pool.total.reserved, {});
  add_known(machine_allocatable, pool.total.allocatable, {});
}

void Metrics::Families::add_allocations(const Pool& pool, const Counters& counters) {
  const PageSize size = pool.size;
  for (const NodePool& node : pool.nodes) {
    spills.add(sample(count_at(counters.spills, {size, node.node}), node.node, size));
    for (const Group group : kGroups) {
      allocations.add(sample(count_at(counters.allocations, {size, node.node, group}), node.node,
                             size, {"group", name_of(group)}));
    }
  }
}

void Metrics::Families::add_failures(PageSize size, const Counters& counters) {
  for (const Group group : kGroups) {
    for (const Cause cause : kCauses) {
      failures.add(sample(count_at(counters.failures, {size, group, cause}), {}, size,
                          {"group", name_of(group)}, {"cause", name_of(cause)}));
    }
  }
}

void Metrics::Families::add_findings(const Snapshot& snapshot,
                                     const std::vector<Finding>& findings) {
  for (const FindingKind& kind : kFindingKinds) {
    Places places = can_judge(kind, snapshot) ? quiet_places(kind.scope, snapshot) : Places{};
    for (const Finding& each : findings) {
      if (each.kind == kind) {
        raise_places(each, places);
      }
    }
    for (const auto& [place, raised] : places) {
      finding.add(sample(raised ? 1 : 0, place.second, place.first, {"name", kind.name},
                         {"severity", name_of(kind.severity)}));
    }
  }
}

void Metrics::Families::add_health(const Snapshot& snapshot) {
  for (const NodeMemory& node : snapshot.nodes) {
    memory_free.add(sample(node.free, node.node));
  }
  if (snapshot.memory_pressure_seconds) {
    pressure.add({.value = *snapshot.memory_pressure_seconds});
  }
  for (const auto& [name, attached] : snapshot.probes) {
    const std::string& kept = *probe_names.insert(name).first;
    probe_attached.add(sample(attached ? 1 : 0, {}, {}, {"probe", kept}));
  }
  if (snapshot.counters) {
    events_lost.add(sample(snapshot.counters->events_lost));
  }
  build_info.add(sample(1, {}, {}, {"version", version()}));
}

Metrics::Metrics() : families_(std::make_unique<Families>()) {}
Metrics::~Metrics() = default;

void Metrics::update(const Snapshot& snapshot, const std::vector<Finding>& findings,
                     std::size_t max_workloads) {
  for (const Pool& pool : snapshot.pools) {
    families_->add_pool(report_of(pool, snapshot.budget));
    if (snapshot.counters && counts_allocations(snapshot)) {
      families_->add_allocations(pool, *snapshot.counters);
    }
    if (snapshot.counters && counts_failures(snapshot)) {
      families_->add_failures(pool.size, *snapshot.counters);
    }
  }
  families_->add_findings(snapshot, findings);
  families_->add_health(snapshot);
  for (Family* family : families_->of_machine()) {
    family->commit();
  }
  families_->workloads.update(snapshot, max_workloads);
}

void Metrics::update(const Enforcement& enforcement) { families_->enforcement.update(enforcement); }

std::string Metrics::text() { return join_plain(families_->fragments()); }
std::string Metrics::gzip() { return join_gzip(families_->fragments()); }

}  // namespace hugeward
