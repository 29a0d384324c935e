#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hugeward {

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(const Fd&) = delete;
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(const Fd&) = delete;
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() {
    if (fd_ >= 0) {
      const int earlier = errno;  // the caller may yet report it
      ::close(fd_);
      errno = earlier;
    }
  }

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// Kernel files often disappear, so these functions do not throw. They return nothing and set errno.

inline constexpr std::size_t kFileSizeLimit = std::size_t{4} << 20;

// Never blocks, not even on a FIFO.
Fd open_to_read(const std::string& path);

// Reads from offset 0, which makes sysfs regenerate the file. Fails with EFBIG beyond `limit`.
std::optional<std::string> read_file(const Fd& file, std::size_t limit = kFileSizeLimit);
std::optional<std::string> read_file(const std::string& path, std::size_t limit = kFileSizeLimit);

std::optional<std::int64_t> read_integer(const Fd& file);
std::optional<std::int64_t> read_integer(const std::string& path);

bool write_whole(const Fd& file, std::string_view text);

// Writes to an existing file in a single call, as kernel files require.
bool write_file(const std::string& path, std::string_view text);

// Replaces the file atomically, even if this process dies meanwhile. Throws Error.
void replace_file(const std::string& path, std::string_view text, mode_t mode);
// The same through `file`, which the caller has just tried to create at `draft`.
void replace_with_draft(const std::string& path, const Fd& file, const std::string& draft,
                        std::string_view text, mode_t mode);

// The names of the directories in `path`, sorted.
std::vector<std::string> subdirectories(const std::string& path);

// The number that follows the word `key`, in text such as meminfo or memory.stat.
std::optional<std::int64_t> value_after(std::string_view text, std::string_view key);

}  // namespace hugeward
