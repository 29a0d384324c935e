#pragma once

#include <string>

#include "budget/suggestion.hpp"

namespace hugeward {

std::string suggestion_json(const Suggestion& suggestion);

}  // namespace hugeward
