#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "host/file.hpp"
#include "model/units.hpp"

namespace hugeward {

inline constexpr Instant kNever = Instant::max();

// The agent's one epoll set. A handler may be called when its descriptor has nothing after all.
class EpollLoop {
 public:
  EpollLoop();

  // Watching a descriptor again replaces its events and handler, and rearms EPOLLONESHOT.
  void watch(int fd, std::uint32_t events, std::function<void()> handler);
  // Before the descriptor is closed.
  void forget(int fd);

  // Sleeps until something is ready or `deadline` has come, and calls the handlers.
  void wait(Instant deadline);

 private:
  Fd epoll_;
  std::map<int, std::function<void()>> handlers_;
};

}  // namespace hugeward
