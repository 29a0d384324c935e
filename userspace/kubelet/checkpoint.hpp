#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "budget/machine.hpp"
#include "budget/settings.hpp"
#include "model/budget.hpp"

namespace hugeward {

inline constexpr std::string_view kCheckpointName = "memory_manager_state";

// The Memory Manager's checkpoint. We cannot verify its checksum, which is taken over a Go object.
struct Checkpoint {
  struct Table {
    Bytes total = 0;
    Bytes reserved = 0;
    Bytes assigned = 0;
    Bytes free = 0;

    bool operator==(const Table&) const = default;
  };

  std::string policy;
  std::map<NodeId, std::map<std::string, Table>> nodes;

  bool operator==(const Checkpoint&) const = default;
};

// Reads all three versions. Throws Error if it is corrupt, or Unreadable if its format is unknown.
Checkpoint parse_checkpoint(std::string_view text);

std::vector<MemoryManagerPool> pools_of(const Checkpoint& checkpoint);

// The reasons why a kubelet would reject this checkpoint at its next start. The settings are
// checked too if they are known.
std::vector<ConfigProblem> checkpoint_problems(const Checkpoint& checkpoint,
                                               const std::string& path, const Machine& machine,
                                               const std::optional<Settings>& settings);

ConfigProblem checkpoint_problem(const std::string& path, std::string_view cause);

}  // namespace hugeward
