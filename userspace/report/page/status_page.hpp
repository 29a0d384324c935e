#pragma once

#include <string>
#include <string_view>

#include "report/reports.hpp"

namespace hugeward {

// The agent's front page.
std::string status_page(const StatusReport& status, std::string_view metrics_path);

}  // namespace hugeward
