#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/flags/flags.hpp"
#include "model/error.hpp"
#include "model/spelling.hpp"

namespace hugeward {

// The parser of a flag that takes one of a few words.
template <typename T>
Flags::Parser choice(T& value, std::vector<std::pair<std::string_view, T>> choices) {
  return [&value, choices = std::move(choices)](const std::string& given) {
    std::vector<std::string_view> names;
    for (const auto& [name, meaning] : choices) {
      if (name == given) {
        value = meaning;
        return;
      }
      names.push_back(name);
    }
    throw Error("\"{}\" is not one of {}{}", given, fmt::join(names, ", "),
                nearest_hint(given, names));
  };
}

}  // namespace hugeward
