#pragma once

#include <string>

#include "report/reports.hpp"
#include "report/text/style.hpp"

namespace hugeward {

// A bar for each node and size, the top workloads, the findings and the recent failures.
std::string status_text(const StatusReport& status, const Style& style);

// The same within the terminal's height, to be drawn over the frame before it.
std::string status_frame(const StatusReport& status, const Style& style);

}  // namespace hugeward
