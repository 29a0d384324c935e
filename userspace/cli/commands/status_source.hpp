#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/log.hpp"
#include "cli/command_line.hpp"
#include "observe/observer.hpp"
#include "report/reports.hpp"

namespace hugeward {

// Where `status` and `check` get their answer: from the agent, or else from a look of their own.
class StatusSource {
 public:
  void declare(Flags& flags);

  // `watch` says whether more reads will follow.
  StatusReport read(const Command& command, Watch watch = Watch::once);

 private:
  std::optional<StatusReport> from_agent();

  ObserveOptions options_;
  std::vector<std::string> reservation_flags_;
  std::string runtime_dir_;
  LogOptions log_;
  std::optional<Observer> observer_;
};

}  // namespace hugeward
