#include "enforce/file_events.hpp"

#include <fcntl.h>
#include <sys/inotify.h>

#include "model/error.hpp"

namespace hugeward {

bool FileEvents::add(const std::string& path, int open_flags, std::uint32_t events) {
  const Fd file(::open(path.c_str(), O_PATH | O_CLOEXEC | open_flags));
  if (!file && (errno == ENOENT || errno == ENOTDIR)) {
    return false;
  }
  if (!file) {
    throw Error("cannot watch {}: {}", path, errno_text());
  }
  // An earlier source is replaced, because the path may lead to another file by now.
  sources_[path] = loop_->on_file_event(file, events, [handler = handler_](auto) { handler(); });
  added_.insert(path);
  return true;
}

bool FileEvents::add_file(const std::string& path) { return add(path, 0, IN_MODIFY); }

bool FileEvents::add_directory(const std::string& path) {
  return add(path, O_DIRECTORY, IN_CREATE | IN_DELETE | IN_MOVED_TO);
}

void FileEvents::add_way_to(const std::string& top, std::string_view below) {
  for (std::size_t slash = 0; slash != std::string_view::npos; slash = below.find('/', slash + 1)) {
    if (!add_directory(top + std::string(below.substr(0, slash)))) {
      return;
    }
  }
}

void FileEvents::drop_the_rest() {
  std::erase_if(sources_, [&](const auto& entry) { return !added_.contains(entry.first); });
  added_.clear();
}

}  // namespace hugeward
