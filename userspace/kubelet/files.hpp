#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/file.hpp"
#include "model/error.hpp"
#include "model/units.hpp"

namespace hugeward {

// hugeward cannot read something. The kubelet may still be able to, so this is not a bad setting.
class Unreadable : public Error {
 public:
  using Error::Error;
};

// A path as another process sees it: absolute symbolic links stay below `root`.
struct RootedPath {
  std::string root = "/";
  std::string path;

  RootedPath operator/(std::string_view name) const;
  Fd open(int flags) const;  // never blocks
  bool exists() const;
  // The directory's entries, sorted. Empty if this is not a directory.
  std::vector<std::string> names() const;

  auto operator<=>(const RootedPath&) const = default;
};

// Changes whenever the file or directory does. All fields are 0 if it does not exist.
struct Stamp {
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  WallTime changed;
  bool directory = false;

  static Stamp of(const RootedPath& path);
  bool operator==(const Stamp&) const = default;
};

// Reads files and remembers which, so that a change to any of them can be noticed.
class FileLog {
 public:
  // Set `pipes` to accept a pipe as input, although it can block and can be read only once.
  explicit FileLog(bool pipes = false) : pipes_(pipes) {}

  Stamp look_at(const RootedPath& path);
  bool exists(const RootedPath& path) { return look_at(path).inode != 0; }
  // Throws Unreadable.
  std::string read(const RootedPath& path, std::size_t limit);
  std::string read_if_present(const RootedPath& path, std::size_t limit) {
    return exists(path) ? read(path, limit) : "";
  }

  const std::map<RootedPath, Stamp>& stamps() const { return stamps_; }
  bool out_of_date() const;
  // Whether a writer had one of the files open.
  bool half_written() const { return half_written_; }
  WallTime last_change() const { return last_change_; }

 private:
  std::map<RootedPath, Stamp> stamps_;
  WallTime last_change_;
  bool pipes_;
  bool half_written_ = false;
};

}  // namespace hugeward
