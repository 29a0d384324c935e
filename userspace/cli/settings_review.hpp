#pragma once

#include <iosfwd>
#include <set>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace hugeward {

// What one command makes of the settings file.
struct SettingsReview {
  SettingsFile file;
  std::vector<SettingsLine> accepted;  // the good lines that set flags of this command
  std::vector<std::string> warnings;   // the mistakes that do not stop it
};

// Tries every line, and throws the first mistake that stops the `chosen` command.
// `typed` are the flags on the command line, which replace the file's values.
SettingsReview review_settings(const std::string& path, std::istream& input,
                               const std::vector<CommandEntry>& commands,
                               const CommandEntry& chosen, const std::set<std::string>& typed);

}  // namespace hugeward
