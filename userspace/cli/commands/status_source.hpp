#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "log/log.hpp"
#include "observe/observer.hpp"
#include "report/reports.hpp"

namespace hugeward {

// Where `status` and `check` get their answer: from the agent, or else from a look of their own.
class StatusSource {
 public:
  void declare(Flags& flags);

  // `watch` says whether more reads will follow. The findings include whatever in the settings file
  // would stop the agent's next start, which a running agent does not know of.
  StatusReport read(const Command& command, Observation observation = Observation::once);

 private:
  StatusReport from_agent_or_machine(bool what_if, Observation observation);
  std::optional<StatusReport> from_agent(std::vector<Gap>& gaps);

  ObserveOptions options_;
  std::vector<std::string> reservation_flags_;
  std::string runtime_dir_;
  std::string state_dir_;
  LogOptions log_;
  std::optional<Observer> observer_;
};

}  // namespace hugeward
