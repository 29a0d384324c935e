#include "report/metrics/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include "model/error.hpp"

namespace hugeward {

std::string gzip(std::string_view text) {
  constexpr int kGzipWindowBits = MAX_WBITS + 16;  // adding 16 asks zlib for gzip's header
  constexpr int kDefaultMemoryLevel = 8;
  z_stream stream{};
  // Metrics repeat themselves so much that the fastest level compresses them well.
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindowBits, kDefaultMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw Error("no memory to compress with");
  }
  std::string compressed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(text.data());  // NOLINT(*-reinterpret-cast)
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(compressed.data());  // NOLINT(*-reinterpret-cast)
  stream.avail_out = compressed.size();
  const int result = deflate(&stream, Z_FINISH);
  compressed.resize(stream.total_out);
  deflateEnd(&stream);
  if (result != Z_STREAM_END) {
    throw Error("cannot compress: {}", zError(result));
  }
  return compressed;
}

}  // namespace hugeward
