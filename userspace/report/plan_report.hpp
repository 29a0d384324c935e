#pragma once

#include <string>
#include <vector>

#include "budget/plan.hpp"
#include "model/workload.hpp"

namespace hugeward {

struct PlanReport {
  bool this_machine = true;
  std::string kubelet;  // whose settings were read; empty if none were
  Settings settings;
  CgroupLayout layout;
  Plan plan;

  const std::string& cgroup_of(std::string_view group) const;
};

// One value that went into a plan. All of it is printable.
struct SettingLine {
  std::string name;  // a flag's, without the dashes
  std::string key;
  std::string value;
  std::string origin;
};

std::vector<SettingLine> setting_lines(const Settings& settings);

}  // namespace hugeward
