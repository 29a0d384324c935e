#pragma once

#include <map>
#include <set>
#include <string>

#include "loop/event_loop.hpp"

namespace hugeward {

// Calls a handler when one of some files is written, or an entry of a directory comes or goes.
// No change is missed as long as each path is added before it is read.
class FileEvents {
 public:
  FileEvents(EventLoop& loop, EventLoop::Handler handler)
      : loop_(&loop), handler_(std::move(handler)) {}

  // Each returns false if the path does not exist, and throws if inotify refuses it.
  bool add_file(const std::string& path);
  bool add_directory(const std::string& path);
  // Adds the directories from `top` down to the parent of `top + below`, as far as they exist.
  void add_way_to(const std::string& top, std::string_view below);

  // Forgets the paths that have not been added again since the last call.
  void drop_the_rest();

 private:
  bool add(const std::string& path, int open_flags, std::uint32_t events);

  EventLoop* loop_;
  EventLoop::Handler handler_;
  std::map<std::string, EventSource> sources_;  // by path
  std::set<std::string> added_;
};

}  // namespace hugeward
