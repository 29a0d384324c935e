#pragma once

#include <map>
#include <string>
#include <string_view>

#include "host/file.hpp"
#include "report/reports.hpp"

// The file `history` in the state directory. Its first line names the format. Each other line is
// one HistoryEntry in JSON, and replaces any earlier line with the same key.

namespace hugeward {

// Lines of the file, by their key. An empty one stands for an entry that has been dropped.
using HistoryLines = std::map<EntryKey, std::string>;

struct StoredHistory {
  std::map<EntryKey, HistoryEntry> entries;
  std::string damage;  // a printable sentence, if part of the file could not be read
};

// Empty if there is no file. A last line that was cut short is passed over, and is not damage.
// Throws Error if the file cannot be opened or is from a later release.
StoredHistory read_history(const std::string& directory);

// The writing side. Every call may block for as long as the disk likes.
class HistoryFile {
 public:
  explicit HistoryFile(std::string directory) : directory_(std::move(directory)) {}

  // Makes the directory, locks it against other agents, and reads the file. If that is damaged, it
  // is kept as `history.damaged`. Throws Error.
  StoredHistory open();
  // Replaces the file atomically. Throws Error.
  void replace(std::string_view lines);
  // False if that failed, or if somebody else has changed the file. It must then be opened again.
  bool append(std::string_view lines);

  std::size_t size() const { return size_; }

 private:
  void lock();

  std::string directory_;
  Fd lock_;
  std::size_t size_ = 0;
};

}  // namespace hugeward
