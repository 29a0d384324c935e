#include <fmt/core.h>

#include <cstdio>
#include <exception>

#include "cli/command_line.hpp"
#include "cli/commands/commands.hpp"
#include "enforce/holder_main.hpp"
#include "log/log.hpp"
#include "model/text.hpp"

int main(int argc, char** argv) {
  using namespace hugeward;  // NOLINT(google-build-using-namespace)
  try {
    start_logging({});
    if (*argv == kHolderName) {
      run_holder({argv, argv + argc});
      return 0;
    }
    const auto command = parse_command_line(all_commands(), {argv + 1, argv + argc});
    return static_cast<int>(command ? command->run() : Exit::fine);
  } catch (const std::exception& error) {
    std::fputs(("hugeward: " + printable_line(error.what()) + "\n").c_str(), stderr);
    return static_cast<int>(Exit::could_not_tell);
  }
}
