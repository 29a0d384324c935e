#pragma once

#include <gnutls/gnutls.h>

#include <memory>
#include <type_traits>

#include "http/web_config.hpp"

namespace hugeward {

// Certificates and rules for TLS sessions. It must outlive each session that it is applied to.
class Tls {
 public:
  // Throws if a certificate or the key cannot be used.
  explicit Tls(TlsSettings settings);

  const TlsSettings& settings() const { return settings_; }

  // Before the handshake. False if the session must not go on.
  bool apply(gnutls_session_t session) const;
  // After the handshake. Whether the client's certificate has one of the allowed names.
  bool admits(gnutls_session_t session) const;

 private:
  template <typename Handle>
  using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)>;

  TlsSettings settings_;
  Owned<gnutls_certificate_credentials_t> credentials_;
  Owned<gnutls_priority_t> priorities_;
};

}  // namespace hugeward
