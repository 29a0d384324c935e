#include "report/metrics/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <string_view>

#include "model/error.hpp"

namespace hugeward {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kGzipHeader = "\x1f\x8b\x08\0\0\0\0\0\0\x03"sv;
constexpr std::string_view kLastDeflateBlock = "\x03\0"sv;

const Bytef* zlib_bytes(const std::string& text) {
  return reinterpret_cast<const Bytef*>(text.data());  // NOLINT(*-reinterpret-cast)
}

std::string deflate_alone(const std::string& text) {
  // Lines repeat their neighbours, so a small window does, and costs less to set up.
  constexpr int kRawWindowBits = -11;
  constexpr int kMemoryLevel = 4;
  constexpr std::size_t kFlushBytes = 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kRawWindowBits, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw Error("no memory to compress with");
  }
  std::string deflated(deflateBound(&stream, text.size()) + kFlushBytes, '\0');
  stream.next_in = zlib_bytes(text);
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(deflated.data());  // NOLINT(*-reinterpret-cast)
  stream.avail_out = deflated.size();
  deflate(&stream, Z_SYNC_FLUSH);
  deflateEnd(&stream);
  return deflated.substr(0, stream.total_out);
}

void append_little_endian(std::string& bytes, std::uint32_t number) {
  for (int shift = 0; shift < 32; shift += 8) {
    bytes += static_cast<char>(number >> shift);
  }
}

}  // namespace

std::string join_plain(const std::vector<Fragment*>& fragments) {
  std::size_t length = 0;
  for (const Fragment* fragment : fragments) {
    length += fragment->text().size();
  }
  std::string text;
  text.reserve(length);
  for (const Fragment* fragment : fragments) {
    text += fragment->text();
  }
  return text;
}

std::string join_gzip(const std::vector<Fragment*>& fragments) {
  std::string bytes(kGzipHeader);
  std::uint32_t crc = 0;
  std::uint32_t length = 0;
  for (Fragment* fragment : fragments) {
    const std::string& text = fragment->text_;
    if (fragment->deflated_.empty()) {
      fragment->deflated_ = deflate_alone(text);
      fragment->crc_ = crc32_z(0, zlib_bytes(text), text.size());
      fragment->crc_shift_ = crc32_combine_gen(std::ssize(text));
    }
    bytes += fragment->deflated_;
    crc = crc32_combine_op(crc, fragment->crc_, fragment->crc_shift_);
    length += text.size();
  }
  bytes += kLastDeflateBlock;
  append_little_endian(bytes, crc);
  append_little_endian(bytes, length);
  return bytes;
}

}  // namespace hugeward
