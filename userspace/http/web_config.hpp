#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace hugeward {

// tls_server_config of the Prometheus exporter toolkit, with its files read.
struct TlsSettings {
  std::string certificate;  // PEM, like the next two
  std::string key;
  std::string client_authorities;
  bool ask_for_certificate = false;
  bool require_certificate = false;
  bool verify_certificate = false;
  int min_version = 12;  // TLS 1.2
  int max_version = 13;

  bool operator==(const TlsSettings&) const = default;
};

// Reads --web.config.file. Nothing means plain HTTP. Throws for a key that hugeward does not
// support, since to ignore it could leave open what the operator meant to close.
std::optional<TlsSettings> read_web_config(const std::string& path);

}  // namespace hugeward
