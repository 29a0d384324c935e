#include "agent/listener.hpp"

#include <sys/epoll.h>
#include <sys/socket.h>

#include <cerrno>

namespace hugeward {

Listener::Listener(EpollLoop& loop, Fd socket, std::function<void(Fd)> serve)
    : loop_(&loop), socket_(std::move(socket)), serve_(std::move(serve)) {
  watch();
}

Listener::~Listener() { loop_->forget(socket_.get()); }

// Edge-triggered, so that the agent does not spin while it has no descriptor to accept with.
void Listener::watch() {
  loop_->watch(socket_.get(), EPOLLIN | EPOLLET, [this] { accept_some(); });
}

void Listener::accept_some() {
  constexpr int kAcceptsInTurn = 8;
  for (int i = 0; i < kAcceptsInTurn; ++i) {
    Fd client(accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (client) {
      serve_(std::move(client));
    } else if (errno != ECONNABORTED) {
      return;
    }
  }
  watch();  // the rest wait for the next turn of the loop
}

}  // namespace hugeward
