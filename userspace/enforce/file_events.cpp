#include "enforce/file_events.hpp"

#include <sys/inotify.h>

namespace hugeward {

bool FileEvents::add_file(const std::string& path) {
  return inotify_.add(path, IN_MODIFY).has_value();
}

bool FileEvents::add_directory(const std::string& path) {
  return inotify_.add(path, IN_CREATE | IN_DELETE | IN_MOVED_TO | IN_ONLYDIR).has_value();
}

void FileEvents::add_way_to(const std::string& top, std::string_view below) {
  for (std::size_t slash = 0; slash != std::string_view::npos; slash = below.find('/', slash + 1)) {
    if (!add_directory(top + std::string(below.substr(0, slash)))) {
      return;
    }
  }
}

}  // namespace hugeward
