#pragma once

#include <functional>

#include "agent/event_loop.hpp"

namespace hugeward {

// Accepts the connections of a listening socket, which come out non-blocking.
class Listener {
 public:
  Listener(EpollLoop& loop, Fd socket, std::function<void(Fd)> serve);
  Listener(const Listener&) = delete;
  Listener(Listener&&) = delete;
  Listener& operator=(const Listener&) = delete;
  Listener& operator=(Listener&&) = delete;
  ~Listener();

 private:
  void watch();
  void accept_some();

  EpollLoop* loop_;
  Fd socket_;
  std::function<void(Fd)> serve_;
};

}  // namespace hugeward
