#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "host/paths.hpp"
#include "kubelet/reservation_options.hpp"
#include "model/snapshot.hpp"

namespace hugeward {

class EventLoop;
class Probes;

struct ObserveOptions {
  HostPaths paths;
  ReservationOptions reservations;
  std::vector<std::string> disabled_probes;  // "all" does without BPF
  bool guard = false;  // load its programs, which do nothing until they are told to
  Clock::duration orphan_age = std::chrono::minutes(1);
};

enum class Watch : std::uint8_t {
  once,        // one snapshot: nothing is attached, so there are no counters or incidents
  continuous,  // probes stay attached until the observer is destroyed
};

// Turns every source into Snapshots, and owns all that is remembered between two of them.
// A missing source is a Gap in the snapshot. Only an unreadable sysfs throws.
class Observer {
 public:
  // With a `loop`, it calls `on_change` there when the last snapshot is out of date.
  Observer(const ObserveOptions& options, Watch watch, EventLoop* loop = nullptr,
           std::function<void()> on_change = {});
  Observer(const Observer&) = delete;
  Observer(Observer&&) = delete;
  Observer& operator=(const Observer&) = delete;
  Observer& operator=(Observer&&) = delete;
  ~Observer();

  // The machine as it is now. Cheap where little has changed; valid until the next call.
  const Snapshot& snapshot();

  // Some changes wake nobody, so the next snapshot is due by this time at the latest.
  Instant next_due() const;

  void set_reservations(const ReservationOptions& reservations);
  // A change loads the probes again.
  void set_guard(bool guard);

  // Null without BPF. Valid until the next snapshot.
  const Probes* probes() const;

 private:
  struct Sources;
  std::unique_ptr<Sources> sources_;
};

}  // namespace hugeward
