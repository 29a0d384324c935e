#include "command.hpp"

#include <linux/mempolicy.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <map>

namespace hugeload {
namespace {

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    if (end > 0) {
      parts.emplace_back(text.substr(0, end));
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

void unescape(std::string& word) {
  for (std::size_t at = 0; at + 2 < word.size(); ++at) {
    if (word[at] == '%') {
      word.replace(at, 3, 1, static_cast<char>(to_number("0x" + word.substr(at + 1, 2))));
    }
  }
}

}  // namespace

Command::Command(std::string_view line) : words_(split(line, ' ')) {
  if (words_.empty()) {
    reject("an empty line");
  }
  std::for_each(words_.begin(), words_.end(), unescape);
}

const std::string& Command::word(std::size_t index) const {
  if (index + 1 >= words_.size()) {
    reject("too few arguments for " + verb());
  }
  return words_[index + 1];
}

long Command::number(std::size_t index) const { return to_number(word(index)); }

bool Command::flag(std::string_view name) const {
  return std::find(words_.begin() + 1, words_.end(), name) != words_.end();
}

std::string Command::option(std::string_view name, std::string_view otherwise) const {
  const std::string prefix = std::string(name) + '=';
  for (const std::string& word : words_) {
    if (word.starts_with(prefix)) {
      return word.substr(prefix.size());
    }
  }
  return std::string(otherwise);
}

long Command::option(std::string_view name, long otherwise) const {
  return to_number(option(name, std::to_string(otherwise)));
}

std::size_t Command::page_size() const {
  const std::string size = option("size", "2Mi");
  static const std::map<std::string, std::size_t> sizes = {{"4Ki", kOrdinaryPage},
                                                           {"64Ki", 1UL << 16},
                                                           {"2Mi", 1UL << 21},
                                                           {"32Mi", 1UL << 25},
                                                           {"1Gi", 1UL << 30}};
  if (!sizes.contains(size)) {
    reject("no page size: " + size);
  }
  return sizes.at(size);
}

Command Command::from(std::size_t index) const {
  word(index);
  Command rest = *this;
  rest.words_.erase(rest.words_.begin(), rest.words_.begin() + static_cast<long>(index) + 1);
  return rest;
}

Reply field(std::string_view name, long value) {
  return ' ' + std::string(name) + '=' + std::to_string(value);
}

void reject(const std::string& why) { throw Failure{"invalid " + why}; }

long check(long result) {
  if (result == -1) {
    throw Failure{std::string("error ") + strerrorname_np(errno)};
  }
  return result;
}

long to_number(const std::string& text) {
  char* end = nullptr;
  const long number = std::strtol(text.c_str(), &end, text.starts_with("0x") ? 16 : 10);
  if (text.empty() || *end != '\0') {
    reject("no number: " + text);
  }
  return number;
}

unsigned long node_mask(const std::string& list) {
  unsigned long mask = 0;
  for (const std::string& word : split(list, ',')) {
    const auto node = static_cast<unsigned long>(to_number(word));
    if (node >= kNodeMaskBits - 1) {
      reject("no node: " + word);
    }
    mask |= 1UL << node;
  }
  return mask;
}

int policy_mode(const std::string& name) {
  for (const auto& [known, mode] : {std::pair{"default", MPOL_DEFAULT},
                                    {"bind", MPOL_BIND},
                                    {"preferred", MPOL_PREFERRED},
                                    {"preferred-many", MPOL_PREFERRED_MANY},
                                    {"interleave", MPOL_INTERLEAVE}}) {
    if (name == known) {
      return mode;
    }
  }
  reject("no policy: " + name);
}

int size_bits(std::size_t page_size) { return __builtin_ctzl(page_size) << MAP_HUGE_SHIFT; }

}  // namespace hugeload
