#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "host/paths.hpp"
#include "kubelet/reservation_options.hpp"
#include "model/units.hpp"

namespace hugeward {

struct ObserveOptions {
  HostPaths paths;
  ReservationOptions reservations;
  std::vector<std::string> disabled_probes;  // "all" does without BPF
  bool guard = false;  // load its programs, which do nothing until they are told to
  Clock::duration orphan_age = std::chrono::minutes(1);
};

}  // namespace hugeward
