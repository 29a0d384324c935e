#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "loop/event_loop.hpp"

namespace hugeward {

struct FileEvent {
  static constexpr int kLost = -1;  // as `id`: the kernel's queue has overflowed

  int id = 0;        // what Inotify::add returned
  std::string name;  // of the entry in a directory; empty for the file itself
};

// An inotify instance on the event loop. We do not use sd-event's own inotify sources: in systemd
// 252, they spin for ever on an event that only a source which is now gone had asked for.
class Inotify {
 public:
  using Handler = std::function<void(const std::vector<FileEvent>&)>;

  // Throws if the user has no inotify instance left.
  Inotify(EventLoop& loop, Handler handler);

  // `events` are those of inotify(7). Returns the file's id, or nothing if the path does not exist.
  // Throws if it cannot be watched.
  std::optional<int> add(const std::string& path, std::uint32_t events);

  // Forgets the files that have not been added again since the last call.
  void drop_the_rest();

 private:
  Fd inotify_;
  EventSource source_;
  std::set<int> earlier_;
  std::set<int> added_;
};

}  // namespace hugeward
