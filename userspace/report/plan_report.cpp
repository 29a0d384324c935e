#include "report/plan_report.hpp"

#include <fmt/format.h>

#include "budget/eviction.hpp"
#include "model/text.hpp"

namespace hugeward {

const std::string& PlanReport::cgroup_of(std::string_view group) const {
  if (group == name_of(Group::pods)) {
    return layout.pods;
  }
  return group == name_of(Group::system) ? layout.system : layout.kube;
}

std::vector<SettingLine> setting_lines(const Settings& settings) {
  std::vector<SettingLine> lines;
  const auto add = [&](std::string_view name, std::string_view key, const Setting& setting) {
    lines.push_back({std::string(name), printable(key), printable(setting.value), setting.origin});
  };
  for (const ReservedKind& kind : {kSystemReserved, kKubeReserved}) {
    for (const auto& [resource, setting] : kind.of(settings).amounts) {
      add(kind.target, resource, setting);
    }
    if (!kind.of(settings).cgroup.value.empty()) {
      add(fmt::format("{}-cgroup", kind.target), "", kind.of(settings).cgroup);
    }
  }
  for (const auto& [entry, origin] : settings.reserved_memory) {
    add("reserved-memory", fmt::format("{}:{}", entry.node, entry.resource),
        {entry.amount.to_string(), origin});
  }
  for (const auto& [signal, setting] : settings.eviction_hard) {
    if (&setting == eviction_setting(settings, kMemory) ||
        &setting == eviction_setting(settings, kStorage)) {
      add("eviction-hard", signal, setting);
    }
  }
  add("enforce-node-allocatable", "",
      {fmt::format("{}", fmt::join(settings.targets.value, ",")), settings.targets.origin});
  add("memory-manager-policy", "", settings.memory_manager_policy);
  if (const auto& gate = settings.hugepages_gate) {
    add("feature-gates", kHugepagesGate, {gate->value ? "true" : "false", gate->origin});
  }
  return lines;
}

}  // namespace hugeward
