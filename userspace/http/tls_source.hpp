#pragma once

#include <memory>
#include <string>

#include "model/units.hpp"

namespace hugeward {

class Tls;

// Follows --web.config.file and the files that it names, so that certificates can be rotated.
class TlsSource {
 public:
  // An empty path means plain HTTP. Throws if the files cannot be used.
  explicit TlsSource(std::string path);

  bool enabled() const { return tls_ != nullptr; }

  // Reads the files again, at most once a second. If they are bad, the last good settings stay.
  std::shared_ptr<const Tls> current();

 private:
  void read();

  std::string path_;
  std::shared_ptr<const Tls> tls_;
  Instant read_at_ = Clock::now();
  std::string problem_;
};

}  // namespace hugeward
