#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace hugeward {

// The command that the arguments name, with its flags filled in from them and the settings file.
// Null if they only asked for help or the version, which has then been printed.
std::unique_ptr<Command> parse_command_line(const std::vector<CommandEntry>& commands,
                                            const std::vector<std::string>& arguments);

}  // namespace hugeward
