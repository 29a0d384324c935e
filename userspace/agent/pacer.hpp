#pragma once

#include <algorithm>
#include <chrono>

#include "model/units.hpp"

namespace hugeward {

// Decides how soon a change is followed by a snapshot. After a quiet second the snapshot comes at
// once. While changes go on it slows to one a second, so that a busy workload costs little.
class Pacer {
 public:
  static constexpr Clock::duration kSettle = std::chrono::milliseconds(5);
  static constexpr Clock::duration kSteady = std::chrono::seconds(1);
  static constexpr int kBackOff = 8;

  Instant answer(Instant woken) {
    gap_ = woken - last_ > kSteady ? kSettle : std::min(gap_ * kBackOff, kSteady);
    last_ = std::max(woken + kSettle, last_ + gap_);
    return last_;
  }
  // The snapshot may have been taken earlier than planned, for another reason.
  void note_snapshot(Instant now) { last_ = std::min(last_, now); }

 private:
  Instant last_{-2 * kSteady};
  Clock::duration gap_ = kSettle;
};

}  // namespace hugeward
