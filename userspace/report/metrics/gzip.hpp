#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace hugeward {

// A piece of a response that is compressed once, however often it is sent.
class Fragment {
 public:
  Fragment() = default;
  explicit Fragment(std::string text) : text_(std::move(text)) {}

  const std::string& text() const { return text_; }

 private:
  friend std::string join_gzip(const std::vector<Fragment*>& fragments);

  std::string text_;
  std::string deflated_;
  std::uint32_t crc_ = 0;
  std::uint32_t crc_shift_ = 0;
};

std::string join_plain(const std::vector<Fragment*>& fragments);

// One gzip member, as pigz makes it: deflate blocks that end on a byte and never refer back.
std::string join_gzip(const std::vector<Fragment*>& fragments);

}  // namespace hugeward
