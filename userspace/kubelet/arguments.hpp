#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "budget/settings.hpp"

namespace hugeward {

using Arguments = std::vector<std::string>;

// Each value of --name=value or --name value, in order. "_" in a name counts as "-".
std::vector<std::string> values_of(const Arguments& arguments, std::string_view name);
std::string last_value_of(const Arguments& arguments, std::string_view name,
                          std::string_view otherwise = "");

// A flag replaces its whole field. Throws Error where the kubelet would refuse one.
void apply_arguments(Settings& settings, const Arguments& arguments, const std::string& origin);

// Words as a shell or systemd splits them: quotes, backslashes and comments, but no expansion.
Arguments shell_words(std::string_view text);

// The flags in a systemd EnvironmentFile=. Each value is split into words, as $NAME in a unit is.
Arguments flags_in_environment(std::string_view text);

}  // namespace hugeward
