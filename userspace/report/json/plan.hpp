#pragma once

#include <string>

#include "report/plan_report.hpp"

namespace hugeward {

std::string plan_json(const PlanReport& report);

}  // namespace hugeward
