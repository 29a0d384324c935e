#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/file.hpp"
#include "probes/records.hpp"

namespace hugeward {

// Prepares a run of an iterator program over one process, or over all if `pid` is 0.
Fd open_iterator(int program, int pid);

// Runs it to its end, and returns what it wrote. A process that is gone gives nothing.
std::string read_iterator(const Fd& iterator);

template <typename Record>
auto values_in(std::string_view bytes) {
  std::vector<decltype(value_of(Record{}))> values;
  values.reserve(bytes.size() / sizeof(Record));
  for (; bytes.size() >= sizeof(Record); bytes.remove_prefix(sizeof(Record))) {
    Record record{};
    bytes.copy(reinterpret_cast<char*>(&record), sizeof(record));
    values.push_back(value_of(record));
  }
  return values;
}

}  // namespace hugeward
