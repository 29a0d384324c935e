#include "http/web_source.hpp"

#include <spdlog/spdlog.h>

#include "http/tls.hpp"
#include "model/error.hpp"

namespace hugeward {

WebSource::WebSource(std::string path) : path_(std::move(path)) {
  if (path_.empty()) {
    return;
  }
  take(read_web_config(path_));
  if (!tls_) {
    spdlog::warn("{} has no tls_server_config, which means plain HTTP", path_);
  }
}

void WebSource::take(WebConfig config) {
  try {
    if (config.tls && (!tls_ || tls_->settings() != *config.tls)) {
      tls_ = std::make_shared<const Tls>(std::move(*config.tls));
    }
  } catch (const Error& error) {
    throw Error("{}: {}", path_, error.what());
  }
  rules_ = std::move(config.rules);
}

void WebSource::refresh() {
  if (path_.empty() || Clock::now() - read_at_ < std::chrono::seconds(1)) {
    return;
  }
  read_at_ = Clock::now();
  try {
    WebConfig config = read_web_config(path_);
    if (config.tls.has_value() != (tls_ != nullptr)) {
      throw Error("{}: to turn TLS on or off takes a restart", path_);
    }
    // A file that is being rewritten is empty for a moment.
    if (config.rules.users.empty() && !rules_.users.empty()) {
      throw Error("{}: to turn passwords off takes a reload", path_);
    }
    take(std::move(config));
    problem_.clear();
  } catch (const Error& error) {
    if (std::exchange(problem_, error.what()) != error.what()) {
      spdlog::error("keeping the web settings in force: {}", problem_);
    }
  }
}

}  // namespace hugeward
