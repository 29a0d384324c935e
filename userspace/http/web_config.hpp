#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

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
  std::vector<std::string> allowed_names;  // a client's certificate needs one of these SANs
  // By the names of GnuTLS. Absent ciphers, and no groups, mean the defaults.
  std::optional<std::vector<std::string>> rsa_ciphers;
  std::optional<std::vector<std::string>> ecdsa_ciphers;
  std::vector<std::string> groups;

  bool operator==(const TlsSettings&) const = default;
};

// What applies to each request, with TLS or without.
struct HttpRules {
  using Users = std::map<std::string, std::string>;  // their bcrypt hashes

  Users users;  // empty if no password is needed
  std::map<std::string, std::string> headers{{"X-Content-Type-Options", "nosniff"}};
};

struct WebConfig {
  std::optional<TlsSettings> tls;
  HttpRules rules;
};

// Reads --web.config.file. Throws for a key that hugeward does not support, since to ignore it
// could leave open what the operator meant to close.
WebConfig read_web_config(const std::string& path);

}  // namespace hugeward
