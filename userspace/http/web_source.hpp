#pragma once

#include <memory>
#include <string>

#include "http/web_config.hpp"
#include "model/units.hpp"

namespace hugeward {

class Tls;

// Follows --web.config.file and the files that it names, so that certificates and passwords can be
// rotated.
class WebSource {
 public:
  // An empty path means plain HTTP, open to all. Throws if the files cannot be used.
  explicit WebSource(std::string path);

  // Reads the files again, at most once a second. If they are bad, the last good settings stay.
  void refresh();

  // Null for plain HTTP.
  const std::shared_ptr<const Tls>& tls() const { return tls_; }
  const HttpRules& rules() const { return rules_; }

 private:
  void take(WebConfig config);

  std::string path_;
  std::shared_ptr<const Tls> tls_;
  HttpRules rules_;
  Instant read_at_ = Clock::now();
  std::string problem_;
};

}  // namespace hugeward
