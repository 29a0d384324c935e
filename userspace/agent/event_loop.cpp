#include "agent/event_loop.hpp"

#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <span>

#include "model/error.hpp"

namespace hugeward {

EpollLoop::EpollLoop() : epoll_(epoll_create1(EPOLL_CLOEXEC)) {
  if (!epoll_) {
    throw Error("cannot make an epoll set: {}", errno_text());
  }
}

void EpollLoop::watch(int fd, std::uint32_t events, std::function<void()> handler) {
  epoll_event event{.events = events, .data = {.fd = fd}};
  const int operation = handlers_.contains(fd) ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
  if (epoll_ctl(epoll_.get(), operation, fd, &event) != 0) {
    throw Error("cannot watch a file descriptor: {}", errno_text());
  }
  handlers_[fd] = std::move(handler);
}

void EpollLoop::forget(int fd) {
  if (handlers_.erase(fd) > 0) {
    epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, fd, nullptr);
  }
}

void EpollLoop::wait(Instant deadline) {
  const Instant now = Clock::now();
  const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(
      std::clamp<Instant>(deadline, now, now + std::chrono::hours(1)) - now);
  std::array<epoll_event, 16> events{};
  const int count =
      epoll_wait(epoll_.get(), events.data(), events.size(), static_cast<int>(timeout.count()));
  for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
    if (const auto found = handlers_.find(event.data.fd); found != handlers_.end()) {
      // A copy, since a handler may forget its own descriptor.
      std::function<void()>(found->second)();
    }
  }
}

}  // namespace hugeward
