#pragma once

#include <string>
#include <string_view>

#include "report/reports.hpp"

namespace hugeward {

// The agent's front page: one HTML document that needs no script and no other file.
std::string status_page(const StatusReport& status, std::string_view metrics_path);

}  // namespace hugeward
