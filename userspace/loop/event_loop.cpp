#include "loop/event_loop.hpp"

#include <systemd/sd-event.h>

#include <algorithm>
#include <csignal>

#include "model/error.hpp"

namespace hugeward {
namespace {

// sd-event would otherwise let a timer be 250 ms late.
constexpr std::uint64_t kAccuracyMicroseconds = 1;
constexpr std::uint64_t kForever = UINT64_MAX;

// sd-event returns a negative errno.
int check_sd_event(int result, std::string_view what) {
  if (result < 0) {
    throw Error("cannot {}: {}", what, errno_text(-result));
  }
  return result;
}

std::uint64_t microseconds_of(Clock::duration duration) {
  return duration == Clock::duration::max()
             ? kForever
             : std::max<std::int64_t>(
                   std::chrono::ceil<std::chrono::microseconds>(duration).count(), 0);
}

void set_source_mode(sd_event_source* source, int mode) {
  check_sd_event(sd_event_source_set_enabled(source, mode), "turn an event source on or off");
}

}  // namespace

void EventSource::Release::operator()(sd_event_source* source) const {
  sd_event_source_disable_unref(source);
}

void EventSource::enable() { set_source_mode(source_.get(), SD_EVENT_ON); }

void EventSource::disable() { set_source_mode(source_.get(), SD_EVENT_OFF); }

void EventSource::enable_once() { set_source_mode(source_.get(), SD_EVENT_ONESHOT); }

void EventSource::set_priority(Priority priority) {
  check_sd_event(sd_event_source_set_priority(source_.get(), static_cast<std::int64_t>(priority)),
                 "set the priority of an event source");
}

// sd-event owns this, and destroys it only after a running handler has returned.
struct EventLoop::Callback {
  EventLoop* loop;
  Handler handler;

  // An exception must not pass through C, so `run_once` throws it again.
  static int call(void* self) {
    const auto& callback = *static_cast<Callback*>(self);
    try {
      callback.handler();
    } catch (...) {
      callback.loop->thrown_ = std::current_exception();
    }
    return 0;
  }

  static void destroy(void* self) { std::default_delete<Callback>()(static_cast<Callback*>(self)); }
};

EventLoop::EventLoop() { check_sd_event(sd_event_new(&event_), "make an event loop"); }

EventLoop::~EventLoop() { sd_event_unref(event_); }

template <typename Add>
EventSource EventLoop::add(std::string_view what, Handler handler, Add add_source) {
  auto callback = std::make_unique<Callback>(Callback{this, std::move(handler)});
  sd_event_source* added = nullptr;
  check_sd_event(add_source(&added, callback.get()), what);
  sd_event_source_set_destroy_callback(added, Callback::destroy);
  std::ignore = callback.release();
  EventSource source;
  source.source_.reset(added);
  return source;
}

EventSource EventLoop::on_readable(int fd, Handler handler) {
  return on_io(fd, EPOLLIN, std::move(handler));
}

EventSource EventLoop::on_io(int fd, std::uint32_t events, Handler handler) {
  const sd_event_io_handler_t call = [](auto, int, auto, void* self) {
    return Callback::call(self);
  };
  return add("wait for a file descriptor", std::move(handler), [&](auto source, void* self) {
    return sd_event_add_io(event_, source, fd, events, call, self);
  });
}

EventSource EventLoop::on_signal(int signal, Handler handler) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  const sd_event_signal_handler_t call = [](auto, auto, void* self) {
    return Callback::call(self);
  };
  return add("wait for a signal", std::move(handler), [&](auto source, void* self) {
    return sd_event_add_signal(event_, source, signal, call, self);
  });
}

EventSource EventLoop::on_time(Handler handler) {
  const sd_event_time_handler_t call = [](auto, auto, void* self) { return Callback::call(self); };
  return add("make a timer", std::move(handler), [&](auto source, void* self) {
    return sd_event_add_time(event_, source, CLOCK_MONOTONIC, kForever, kAccuracyMicroseconds, call,
                             self);
  });
}

void EventLoop::enable_watchdog() {
  check_sd_event(sd_event_set_watchdog(event_, 1), "start systemd's watchdog");
}

void EventLoop::run() {
  while (!std::exchange(stopped_, false)) {
    run_once();
  }
}

bool EventLoop::run_once(Clock::duration patience) {
  const int handled =
      check_sd_event(sd_event_run(event_, microseconds_of(patience)), "wait for events");
  if (thrown_) {
    std::rethrow_exception(std::exchange(thrown_, nullptr));
  }
  return handled > 0;
}

Timer::Timer(EventLoop& loop, EventLoop::Handler handler)
    : source_(loop.on_time(std::move(handler))) {
  source_.disable();
}

void Timer::set(Instant time) {
  if (time == kNever) {
    source_.disable();
    return;
  }
  check_sd_event(
      sd_event_source_set_time(source_.source_.get(), microseconds_of(time.time_since_epoch())),
      "set a timer");
  source_.enable_once();
}

void Timer::set_no_later_than(Instant time) {
  if (time < due()) {
    set(time);
  }
}

Instant Timer::due() const {
  if (sd_event_source_get_enabled(source_.source_.get(), nullptr) <= 0) {
    return kNever;
  }
  std::uint64_t microseconds = 0;
  sd_event_source_get_time(source_.source_.get(), &microseconds);
  return Instant(std::chrono::microseconds(microseconds));
}

}  // namespace hugeward
