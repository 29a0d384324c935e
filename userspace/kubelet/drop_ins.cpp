#include "kubelet/drop_ins.hpp"

#include <fcntl.h>

#include "model/text.hpp"

namespace hugeward {
namespace {

constexpr std::size_t kDropInLimit = 256;  // files and directories of any name

}  // namespace

// Walks depth first, in order of name. Like the kubelet, it does not follow links to directories.
std::vector<RootedPath> drop_ins_below(const RootedPath& top, FileLog& files) {
  if (!files.exists(top)) {
    throw Unreadable("cannot read {}: {}", printable(top.path), errno_text(ENOENT));
  }
  std::vector<RootedPath> found;
  std::size_t seen = 0;
  for (std::vector pending{top}; !pending.empty();) {
    const RootedPath path = std::move(pending.back());
    pending.pop_back();
    if (path.open(O_PATH | O_DIRECTORY | (path == top ? 0 : O_NOFOLLOW))) {
      files.look_at(path);
      if (!path.open(O_RDONLY)) {
        throw Unreadable("cannot read {}: {}", printable(path.path), errno_text());
      }
      const auto names = path.names();
      if ((seen += names.size()) > kDropInLimit) {
        throw Unreadable("cannot read {}: it has more than {} entries", printable(top.path),
                         kDropInLimit);
      }
      for (auto name = names.rbegin(); name != names.rend(); ++name) {
        pending.push_back(path / *name);
      }
    } else if (path.path.ends_with(".conf")) {
      found.push_back(path);
    }
  }
  return found;
}

}  // namespace hugeward
