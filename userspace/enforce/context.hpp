#pragma once

#include <functional>
#include <memory>

#include "enforce/holder.hpp"
#include "loop/event_loop.hpp"

namespace hugeward {

// What the enforcer needs from its owner. Tests replace the clock and the holder.
struct EnforcerContext {
  EventLoop* loop = nullptr;
  // Asks the owner to call Enforcer::act with a new snapshot, at this time or earlier.
  std::function<void(Instant)> act_by;
  Now now = Clock::now;
  std::function<std::unique_ptr<Holder>(const HoldSettings&, EventLoop&, Holder::OnReply)>
      start_holder = start_holder_process;
};

}  // namespace hugeward
