#include "kubelet/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <memory>

#include "model/text.hpp"

namespace hugeward {
namespace {

// A writer that has been silent for this long is not going to finish.
constexpr std::chrono::minutes kLongestWrite{1};

// The kernel refuses a read lease on a file that is open for writing.
bool has_writer(const Fd& file) {
  // The kernel signals us if somebody opens the file during the lease. SIGURG is ignored by
  // default.
  ::fcntl(file.get(), F_SETSIG, SIGURG);
  if (::fcntl(file.get(), F_SETLEASE, F_RDLCK) != 0) {
    return errno == EAGAIN;
  }
  ::fcntl(file.get(), F_SETLEASE, F_UNLCK);
  return false;
}

std::optional<std::string> read_pipe(const Fd& pipe, std::size_t limit) {
  ::fcntl(pipe.get(), F_SETFL, 0);
  std::string text;
  for (std::array<char, 4096> block{}; text.size() <= limit;) {
    const auto got = ::read(pipe.get(), block.data(), block.size());
    if (got <= 0) {
      return got == 0 ? std::optional(text) : std::nullopt;
    }
    text.append(block.data(), got);
  }
  errno = EFBIG;
  return std::nullopt;
}

}  // namespace

RootedPath RootedPath::operator/(std::string_view name) const {
  return {root, fmt::format("{}{}{}", path, path.ends_with('/') ? "" : "/", name)};
}

Fd RootedPath::open(int flags) const {
  flags |= O_CLOEXEC | ((flags & O_PATH) != 0 ? 0 : O_NONBLOCK | O_NOCTTY);
  if (root == "/") {
    return Fd(::open(path.c_str(), flags));
  }
  const Fd top(::open(root.c_str(), O_PATH | O_CLOEXEC));
  if (!top) {
    return {};
  }
  const open_how how{.flags = static_cast<std::uint64_t>(flags), .resolve = RESOLVE_IN_ROOT};
  const auto fd =
      static_cast<int>(::syscall(SYS_openat2, top.get(), path.c_str(), &how, sizeof how));
  // Kernels before 5.6 lack openat2, and it fails with EAGAIN when it races with a mount.
  return Fd(fd < 0 && (errno == ENOSYS || errno == EAGAIN)
                ? ::open((root + "/" + path).c_str(), flags)
                : fd);
}

bool RootedPath::exists() const { return static_cast<bool>(open(O_PATH)); }

std::vector<std::string> RootedPath::names() const {
  std::vector<std::string> names;
  Fd fd = open(O_RDONLY | O_DIRECTORY);
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(fd ? ::fdopendir(fd.release()) : nullptr,
                                                      ::closedir);
  while (const dirent* entry = directory ? ::readdir(directory.get()) : nullptr) {
    const std::string_view name = static_cast<const char*>(entry->d_name);
    if (name != "." && name != "..") {
      names.emplace_back(name);
    }
  }
  std::ranges::sort(names);
  return names;
}

Stamp Stamp::of(const RootedPath& path) {
  const Fd file = path.open(O_PATH);
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) {
    return {};
  }
  const auto changed = std::chrono::seconds(status.st_ctim.tv_sec) +
                       std::chrono::nanoseconds(status.st_ctim.tv_nsec);
  return {status.st_ino, status.st_size, WallTime(changed), S_ISDIR(status.st_mode)};
}

Stamp FileLog::look_at(const RootedPath& path) {
  return stamps_.try_emplace(path, Stamp::of(path)).first->second;
}

std::string FileLog::read(const RootedPath& path, std::size_t limit) {
  const Stamp stamp = look_at(path);
  last_change_ = std::max(last_change_, stamp.changed);
  const Fd file = path.open(O_RDONLY);
  auto text = file ? read_file(file, limit) : std::nullopt;
  if (!text && errno == ESPIPE && pipes_) {
    text = read_pipe(file, limit);
  } else if (text && std::chrono::system_clock::now() - stamp.changed < kLongestWrite) {
    half_written_ = half_written_ || has_writer(file);
  }
  if (!text) {
    throw Unreadable(
        "cannot read {}: {}", printable(path.path),
        errno == EFBIG ? fmt::format("it is larger than {} KiB", limit >> 10) : errno_text());
  }
  return std::move(*text);
}

bool FileLog::out_of_date() const {
  return std::ranges::any_of(
      stamps_, [](const auto& entry) { return Stamp::of(entry.first) != entry.second; });
}

}  // namespace hugeward
