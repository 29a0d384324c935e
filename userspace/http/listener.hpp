#pragma once

#include <functional>

#include "loop/event_loop.hpp"

namespace hugeward {

// Accepts connections on a listening socket, and passes each to `serve` as a non-blocking socket.
class Listener {
 public:
  Listener(EventLoop& loop, Fd socket, std::function<void(Fd)> serve);
  Listener(const Listener&) = delete;
  Listener(Listener&&) = delete;
  Listener& operator=(const Listener&) = delete;
  Listener& operator=(Listener&&) = delete;
  ~Listener() = default;

 private:
  void accept_one();

  Fd socket_;
  std::function<void(Fd)> serve_;
  EventSource pending_;
  Timer pause_;
};

}  // namespace hugeward
