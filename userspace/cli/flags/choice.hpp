#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/command_line.hpp"
#include "model/error.hpp"

namespace hugeward {

// The parser of a flag that takes one of a few words.
template <typename T>
Flags::Parser choice(T& value, std::vector<std::pair<std::string_view, T>> choices) {
  return [&value, choices = std::move(choices)](const std::string& given) {
    std::string names;
    for (const auto& [name, meaning] : choices) {
      if (name == given) {
        value = meaning;
        return;
      }
      names += fmt::format("{}{}", names.empty() ? "" : ", ", name);
    }
    throw Error("\"{}\" is not one of {}", given, names);
  };
}

}  // namespace hugeward
