#pragma once

#include <string>

#include "report/plan_report.hpp"
#include "report/text/style.hpp"

namespace hugeward {

// Tables of Allocatable, limits and settings, then the problems and a verdict.
std::string plan_text(const PlanReport& report, const Style& style);

}  // namespace hugeward
