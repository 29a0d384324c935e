#pragma once

#include <string>

#include "loop/inotify.hpp"

namespace hugeward {

// Calls a handler when one of some files is written, or an entry of a directory comes or goes.
// No change is missed as long as each path is added before it is read.
class FileEvents {
 public:
  FileEvents(EventLoop& loop, EventLoop::Handler handler)
      : inotify_(loop, [handler = std::move(handler)](const auto& /*events*/) { handler(); }) {}

  // Each returns false if the path does not exist, and throws if inotify refuses it.
  bool add_file(const std::string& path);
  bool add_directory(const std::string& path);
  // Adds the directories from `top` down to the parent of `top + below`, as far as they exist.
  void add_way_to(const std::string& top, std::string_view below);

  // Forgets the paths that have not been added again since the last call.
  void drop_the_rest() { inotify_.drop_the_rest(); }

 private:
  Inotify inotify_;
};

}  // namespace hugeward
