#include "http/tls.hpp"

#include <gnutls/x509.h>

#include <array>

#include "model/error.hpp"

namespace hugeward {
namespace {

gnutls_datum_t datum_of(std::string& text) {
  return {reinterpret_cast<unsigned char*>(text.data()),  // NOLINT(*-reinterpret-cast)
          static_cast<unsigned>(text.size())};
}

int checked(int result, std::string_view what) {
  if (result < 0) {
    throw Error("cannot use {}: {}", what, gnutls_strerror(result));
  }
  return result;
}

// Forward secrecy and authenticated ciphers only.
std::string priority_string(const TlsSettings& settings) {
  return fmt::format("NORMAL:-RSA:-DHE-RSA:-MAC-ALL:+AEAD:-VERS-ALL{}{}",
                     settings.max_version >= 13 ? ":+VERS-TLS1.3" : "",
                     settings.min_version <= 12 ? ":+VERS-TLS1.2" : "");
}

// A result other than 0 ends the handshake. GnuTLS has already refused a client that had to send
// a certificate and did not.
int verify_client(gnutls_session_t session) {
  unsigned count = 0;
  if (gnutls_certificate_get_peers(session, &count) == nullptr) {
    return 0;
  }
  std::array<unsigned char, sizeof GNUTLS_KP_TLS_WWW_CLIENT> purpose{GNUTLS_KP_TLS_WWW_CLIENT};
  gnutls_typed_vdata_st wanted{GNUTLS_DT_KEY_PURPOSE_OID, purpose.data(), 0};
  unsigned faults = 0;
  const bool good =
      gnutls_certificate_verify_peers(session, &wanted, 1, &faults) == 0 && faults == 0;
  return good ? 0 : GNUTLS_E_CERTIFICATE_ERROR;
}

}  // namespace

Tls::Tls(TlsSettings settings)
    : settings_(std::move(settings)),
      credentials_(nullptr, gnutls_certificate_free_credentials),
      priorities_(nullptr, gnutls_priority_deinit) {
  gnutls_certificate_credentials_t credentials = nullptr;
  checked(gnutls_certificate_allocate_credentials(&credentials), "TLS");
  credentials_.reset(credentials);
  const gnutls_datum_t certificate = datum_of(settings_.certificate);
  const gnutls_datum_t key = datum_of(settings_.key);
  checked(gnutls_certificate_set_x509_key_mem(credentials, &certificate, &key, GNUTLS_X509_FMT_PEM),
          "the TLS certificate and key");
  if (settings_.verify_certificate) {
    const gnutls_datum_t authorities = datum_of(settings_.client_authorities);
    if (checked(
            gnutls_certificate_set_x509_trust_mem(credentials, &authorities, GNUTLS_X509_FMT_PEM),
            "the client CA") == 0) {
      throw Error("the client CA holds no certificate");
    }
    gnutls_certificate_set_verify_function(credentials, verify_client);
  }
  gnutls_priority_t priorities = nullptr;
  checked(gnutls_priority_init(&priorities, priority_string(settings_).c_str(), nullptr),
          "the TLS versions");
  priorities_.reset(priorities);
}

bool Tls::apply(gnutls_session_t session) const {
  if (settings_.ask_for_certificate) {
    gnutls_certificate_server_set_request(
        session, settings_.require_certificate ? GNUTLS_CERT_REQUIRE : GNUTLS_CERT_REQUEST);
  }
  return gnutls_priority_set(session, priorities_.get()) == 0 &&
         gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, credentials_.get()) == 0;
}

}  // namespace hugeward
