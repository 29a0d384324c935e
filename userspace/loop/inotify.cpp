#include "loop/inotify.hpp"

#include <sys/inotify.h>

#include <array>

#include "model/error.hpp"

namespace hugeward {
namespace {

std::vector<FileEvent> read_file_events(int inotify) {
  alignas(inotify_event) std::array<char, 4096> buffer{};
  const ssize_t size = ::read(inotify, buffer.data(), buffer.size());
  std::vector<FileEvent> events;
  for (ssize_t at = 0; at < size;) {
    // NOLINTNEXTLINE(*-reinterpret-cast): the records are of varying length
    const auto* event = reinterpret_cast<const inotify_event*>(&buffer.at(at));
    events.push_back({event->wd, event->len > 0 ? static_cast<const char*>(event->name) : ""});
    at += static_cast<ssize_t>(sizeof(inotify_event) + event->len);
  }
  return events;
}

}  // namespace

Inotify::Inotify(EventLoop& loop, Handler handler)
    : inotify_(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) {
  if (!inotify_) {
    throw Error("cannot watch files (see fs.inotify.max_user_instances): {}", errno_text());
  }
  source_ = loop.on_readable(inotify_.get(), [fd = inotify_.get(), handler = std::move(handler)] {
    handler(read_file_events(fd));
  });
}

std::optional<int> Inotify::add(const std::string& path, std::uint32_t events) {
  const int id = ::inotify_add_watch(inotify_.get(), path.c_str(), events | IN_MASK_ADD);
  if (id >= 0) {
    added_.insert(id);
    return id;
  }
  if (errno == ENOENT || errno == ENOTDIR) {
    return std::nullopt;
  }
  throw Error("cannot watch {}: {}", path,
              errno == ENOSPC ? "fs.inotify.max_user_watches is used up" : errno_text());
}

void Inotify::drop_the_rest() {
  for (const int id : earlier_) {
    if (!added_.contains(id)) {
      ::inotify_rm_watch(inotify_.get(), id);
    }
  }
  earlier_ = std::exchange(added_, {});
}

}  // namespace hugeward
