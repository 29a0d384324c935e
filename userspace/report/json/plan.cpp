#include "report/json/plan.hpp"

#include <nlohmann/json.hpp>

#include "model/text.hpp"
#include "report/json/json.hpp"

namespace hugeward {
namespace {

Json amount_json(std::string_view resource, const Quantity& amount) {
  return resource == kCpu && !amount.whole() ? Json(static_cast<double>(amount.milli()) / 1000)
                                             : Json(amount.value());
}

template <typename Part>
Json part_json(const Shares& shares, Part part) {
  Json json = Json::object();
  for (const auto& [resource, share] : shares) {
    json[resource] = amount_json(resource, std::invoke(part, share));
  }
  return json;
}

Json shares_json(const Shares& shares) {
  return {{"capacity", part_json(shares, &Share::capacity)},
          {"reserved", part_json(shares, &Share::reserved)},
          {"allocatable", part_json(shares, &Share::allocatable)}};
}

Json problems_json(const Problems& problems) {
  Json json = Json::array();
  for (const Problem& problem : problems) {
    json.push_back({{"name", problem.name},
                    {"severity", problem.verdict == PlanVerdict::warning ? "warning" : "error"},
                    {"message", printable_line(problem.message)},
                    {"advice", printable_line(problem.advice)}});
  }
  return json;
}

}  // namespace

std::string plan_json(const PlanReport& report) {
  const Allocation& allocation = report.plan.allocation;
  Json json{{"valid", !report.plan.has(PlanVerdict::trap)},
            {"kubelet_accepts", !report.plan.has(PlanVerdict::refused)},
            {"problems", problems_json(report.plan.problems)}};
  json.update(shares_json(allocation.total));
  json["system_reserved"] = part_json(allocation.total, &Share::system);
  json["kube_reserved"] = part_json(allocation.total, &Share::kube);
  json["eviction"] = part_json(allocation.total, &Share::eviction);
  json["nodes"] = Json::array();
  for (const auto& [node, shares] : allocation.nodes) {
    json["nodes"].push_back({{"numa_node", node}});
    json["nodes"].back().update(shares_json(shares));
  }
  json["limits"] = Json::object();
  json["cgroups"] = Json::object();
  for (const auto& [group, limits] : allocation.limits) {
    json["limits"][group] = Json::object();
    for (const auto& [resource, limit] : limits) {
      json["limits"][group][resource] = limit.value();
    }
    if (const std::string& cgroup = report.cgroup_of(group); !cgroup.empty()) {
      json["cgroups"][group] = printable(cgroup);
    }
  }
  for (const auto& [name, key, value, origin] : setting_lines(report.settings)) {
    json["settings"].push_back(
        {{"name", name}, {"key", key}, {"value", value}, {"origin", origin}});
  }
  return json_document(json);
}

}  // namespace hugeward
