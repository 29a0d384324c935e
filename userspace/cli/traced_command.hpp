#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace hugeward {

// The program of `trace -- COMMAND` and its descendants. They are never signalled: what still
// runs when the trace ends, runs on.
class TracedCommand {
 public:
  // Throws if it cannot be started. With `aside`, its standard output goes to standard error.
  TracedCommand(std::vector<std::string> arguments, bool aside);

  // Reaps the processes that have ended. Returns true once all have, including daemons.
  bool ended();

  // The program's exit status, as a shell would report it. Nothing while it runs.
  std::optional<int> status() const { return status_; }

 private:
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace hugeward
