#include "http/listener.hpp"

#include <sys/socket.h>

#include <cerrno>

namespace hugeward {
namespace {

constexpr std::chrono::milliseconds kPauseAfterFailedAccept{100};

}  // namespace

Listener::Listener(EventLoop& loop, Fd socket, std::function<void(Fd)> serve)
    : socket_(std::move(socket)),
      serve_(std::move(serve)),
      pending_(loop.on_readable(socket_.get(), [this] { accept_one(); })),
      pause_(loop, [this] { pending_.enable(); }) {}

void Listener::accept_one() {
  if (Fd client{accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)}) {
    serve_(std::move(client));
  } else if (errno != EAGAIN && errno != ECONNABORTED) {
    // We are out of descriptors or memory. The socket stays readable, so the loop would spin.
    pending_.disable();
    pause_.set(Clock::now() + kPauseAfterFailedAccept);
  }
}

}  // namespace hugeward
