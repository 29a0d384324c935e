#include "http/tls_source.hpp"

#include <spdlog/spdlog.h>

#include "http/tls.hpp"
#include "model/error.hpp"

namespace hugeward {

TlsSource::TlsSource(std::string path) : path_(std::move(path)) {
  if (path_.empty()) {
    return;
  }
  read();
  if (!enabled()) {
    spdlog::warn("{} has no tls_server_config, which means plain HTTP", path_);
  }
}

void TlsSource::read() {
  std::optional<TlsSettings> settings = read_web_config(path_);
  if (!settings && tls_) {
    throw Error("{}: to turn TLS off takes a restart", path_);
  }
  try {
    if (settings && (!tls_ || tls_->settings() != *settings)) {
      tls_ = std::make_shared<const Tls>(std::move(*settings));
    }
  } catch (const Error& error) {
    throw Error("{}: {}", path_, error.what());
  }
}

std::shared_ptr<const Tls> TlsSource::current() {
  if (tls_ && Clock::now() - read_at_ >= std::chrono::seconds(1)) {
    read_at_ = Clock::now();
    try {
      read();
      problem_.clear();
    } catch (const Error& error) {
      if (std::exchange(problem_, error.what()) != error.what()) {
        spdlog::error("keeping the TLS settings in force: {}", problem_);
      }
    }
  }
  return tls_;
}

}  // namespace hugeward
