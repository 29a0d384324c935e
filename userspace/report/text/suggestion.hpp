#pragma once

#include <string>

#include "budget/suggestion.hpp"
#include "report/text/style.hpp"

namespace hugeward {

// The text can be appended to the settings file as it is.
std::string suggestion_text(const Suggestion& suggestion, const Style& style);

}  // namespace hugeward
