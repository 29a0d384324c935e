#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hugeward {

enum class PlanVerdict : std::uint8_t {
  refused,  // the kubelet does not start
  unmet,    // the kubelet starts, but the reservation cannot be met
  trap,     // the reservation is met, but another setting defeats it
  warning,
};

// Something that is wrong with the settings. The message and advice are printable.
struct Problem {
  PlanVerdict verdict = PlanVerdict::refused;
  std::string_view name;
  std::string message;
  std::string advice;
};

using Problems = std::vector<Problem>;

}  // namespace hugeward
