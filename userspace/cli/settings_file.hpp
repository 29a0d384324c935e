#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/flags/flags.hpp"

namespace hugeward {

// Read by every command unless --config names another file. It need not exist.
inline constexpr const char* kDefaultSettingsFile = "/etc/hugeward/hugeward.conf";

// A line that is neither empty nor a comment.
struct SettingsLine {
  int number = 0;
  std::string name;                  // on a malformed line, the name that was probably meant
  std::optional<std::string> value;  // absent if the name stands alone, which turns a toggle on
  std::string malformed;             // why the line sets nothing, whichever command reads it
};

struct SettingsFile {
  std::string path;
  std::vector<SettingsLine> lines;

  // Gives a line's value to its flag, if there is one. A mistake is returned as "FILE:LINE: why".
  std::optional<std::string> apply(const SettingsLine& line, const Flag* flag) const;

  // "FILE:LINE" of the last line that sets `name`, if any does.
  std::optional<std::string> place_of(std::string_view name) const;
};

// `names` are all the settings that there are. Throws only if the input is no settings file at all.
SettingsFile read_settings_file(const std::string& path, std::istream& input,
                                const std::vector<std::string_view>& names);

}  // namespace hugeward
