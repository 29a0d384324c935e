#pragma once

#include <string>

#include "report/suspect.hpp"

namespace hugeward {

// The history, newest first.
std::string why_page(const HistoryReport& history, const Suspect& suspect);

}  // namespace hugeward
