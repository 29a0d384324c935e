#include "host/file.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <memory>

#include "model/error.hpp"
#include "model/text.hpp"

namespace hugeward {

Fd open_to_read(const std::string& path) {
  return Fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

std::optional<std::string> read_file(const Fd& file, std::size_t limit) {
  std::string text;
  std::array<char, 4096> block;  // NOLINT(*-member-init): filled by pread
  while (text.size() <= limit) {
    const auto got = ::pread(file.get(), block.data(), block.size(), std::ssize(text));
    if (got <= 0) {
      return got == 0 ? std::optional(std::move(text)) : std::nullopt;
    }
    text.append(block.data(), got);
  }
  errno = EFBIG;
  return std::nullopt;
}

std::optional<std::string> read_file(const std::string& path, std::size_t limit) {
  const Fd file = open_to_read(path);
  return file ? read_file(file, limit) : std::nullopt;
}

std::optional<std::int64_t> read_integer(const Fd& file) {
  std::array<char, 32> text{};
  const auto got = ::pread(file.get(), text.data(), text.size(), 0);
  if (got <= 0) {
    return std::nullopt;
  }
  return parse_integer(trim({text.data(), static_cast<std::size_t>(got)}));
}

std::optional<std::int64_t> read_integer(const std::string& path) {
  const Fd file = open_to_read(path);
  return file ? read_integer(file) : std::nullopt;
}

bool write_whole(const Fd& file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(file.get(), text.data(), text.size());
    if (written < 0) {
      return false;
    }
    text.remove_prefix(written);
  }
  return true;
}

bool write_file(const std::string& path, std::string_view text) {
  const Fd file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  return file && ::write(file.get(), text.data(), text.size()) == std::ssize(text);
}

void replace_file(const std::string& path, std::string_view text, mode_t mode) {
  std::string draft = path + ".XXXXXX";
  const Fd file(::mkostemp(draft.data(), O_CLOEXEC));
  replace_with_draft(path, file, draft, text, mode);
}

void replace_with_draft(const std::string& path, const Fd& file, const std::string& draft,
                        std::string_view text, mode_t mode) {
  if (!file || !write_whole(file, text) || ::fchmod(file.get(), mode) != 0 ||
      ::fsync(file.get()) != 0 || ::rename(draft.c_str(), path.c_str()) != 0) {
    const std::string cause = errno_text();
    if (file) {
      ::unlink(draft.c_str());
    }
    throw Error("cannot write {}: {}", path, cause);
  }
}

std::vector<std::string> subdirectories(const std::string& path) {
  std::vector<std::string> names;
  // A link count of 2 means no subdirectories. That saves listing dozens of files in most cgroups.
  if (struct stat status{}; ::stat(path.c_str(), &status) == 0 && status.st_nlink == 2) {
    return names;
  }
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(::opendir(path.c_str()), ::closedir);
  while (const dirent* entry = directory ? ::readdir(directory.get()) : nullptr) {
    const std::string_view name = static_cast<const char*>(entry->d_name);
    if (entry->d_type == DT_DIR && name != "." && name != "..") {
      names.emplace_back(name);
    }
  }
  std::ranges::sort(names);
  return names;
}

std::optional<std::int64_t> value_after(std::string_view text, std::string_view key) {
  for (auto at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    const std::string_view rest = text.substr(at + key.size());
    const bool starts_word = at == 0 || text[at - 1] == ' ' || text[at - 1] == '\n';
    if (starts_word && (rest.starts_with(' ') || rest.starts_with('\t') || key.ends_with('='))) {
      const std::string_view digits = trim(rest);
      std::int64_t value = 0;
      const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), value);
      return result.ec == std::errc{} ? std::optional(value) : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace hugeward
