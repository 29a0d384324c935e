#pragma once

#include <cstdint>
#include <vector>

#include "cli/settings_file.hpp"
#include "model/budget.hpp"

namespace hugeward {

// The files that settings name can be tried only on the machine that they are meant for.
enum class SettingsFor : std::uint8_t { this_machine, another_machine };

// Why `hugeward run` would not start with this settings file and no flags. Empty if it would.
// It does not try the port or the runtime directory, which a running agent has taken.
std::vector<ConfigProblem> agent_start_problems(const SettingsFile& file, SettingsFor machine);

}  // namespace hugeward
