#include "diagnose/findings.hpp"

#include <map>

#include "report/metrics/families.hpp"

namespace hugeward {
namespace {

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

void add_kind(const Family& family, const FindingKind& kind, Places places,
              const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    if (finding.kind == kind) {
      raise_places(finding, places);
    }
  }
  const Label name{"name", std::string(kind.name)};
  const Label severity{"severity", std::string(name_of(kind.severity))};
  for (const auto& [place, raised] : places) {
    family.add(raised ? 1 : 0, {name, severity, node_label(place.second), size_label(place.first)});
  }
}

}  // namespace

void add_finding_metrics(Exposition& exposition, const Snapshot& snapshot,
                         const std::vector<Finding>& findings) {
  const Family family = exposition.gauge("hugeward_finding", "1 while a finding stands, else 0.");
  for (const FindingKind& kind : kFindingKinds) {
    // A 0 says that all is well, so a kind that cannot be judged has none.
    add_kind(family, kind,
             can_judge(kind, snapshot) ? quiet_places(kind.scope, snapshot) : Places{}, findings);
    // A critical finding that was lowered has a series only while it stands.
    if (kind.severity == Severity::critical) {
      add_kind(family, {kind.name, Severity::warning, kind.scope}, {}, findings);
    }
  }
}

}  // namespace hugeward
