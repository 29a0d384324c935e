#include "http/tls.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <gnutls/x509.h>

#include <algorithm>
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

using Certificate =
    std::unique_ptr<std::remove_pointer_t<gnutls_x509_crt_t>, decltype(&gnutls_x509_crt_deinit)>;

Certificate parse_certificate(const gnutls_datum_t& text, gnutls_x509_crt_fmt_t format) {
  gnutls_x509_crt_t handle = nullptr;
  checked(gnutls_x509_crt_init(&handle), "TLS");
  Certificate certificate(handle, gnutls_x509_crt_deinit);
  checked(gnutls_x509_crt_import(handle, &text, format), "the certificate");
  return certificate;
}

bool has_rsa_key(const gnutls_datum_t& pem) {
  const int algorithm =
      gnutls_x509_crt_get_pk_algorithm(parse_certificate(pem, GNUTLS_X509_FMT_PEM).get(), nullptr);
  return algorithm == GNUTLS_PK_RSA || algorithm == GNUTLS_PK_RSA_PSS;
}

// Forward secrecy and authenticated ciphers only.
std::string priority_string(const TlsSettings& settings, bool rsa) {
  const auto& ciphers = rsa ? settings.rsa_ciphers : settings.ecdsa_ciphers;
  const bool has_suite = !ciphers || !ciphers->empty();
  if (!has_suite && settings.max_version < 13) {
    throw Error("cipher_suites needs a suite of TLS_ECDHE_{} with GCM or CHACHA20 for this key",
                rsa ? "RSA" : "ECDSA");
  }
  std::string text = fmt::format("NORMAL:-RSA:-DHE-RSA:-MAC-ALL:+AEAD:-VERS-ALL{}{}",
                                 settings.max_version >= 13 ? ":+VERS-TLS1.3" : "",
                                 settings.min_version <= 12 && has_suite ? ":+VERS-TLS1.2" : "");
  if (ciphers && has_suite) {
    text += fmt::format(":-CIPHER-ALL:+{}", fmt::join(*ciphers, ":+"));
  }
  if (!settings.groups.empty()) {
    text += fmt::format(":-GROUP-ALL:+{}", fmt::join(settings.groups, ":+"));
  }
  return text;
}

// Its DNS names, mail addresses, URIs and IP addresses.
std::vector<std::string> alternative_names(const Certificate& certificate) {
  std::vector<std::string> names;
  for (unsigned index = 0;; ++index) {
    std::array<char, 2048> name{};
    std::size_t size = name.size();
    const int type =
        gnutls_x509_crt_get_subject_alt_name(certificate.get(), index, name.data(), &size, nullptr);
    if (type == GNUTLS_SAN_DNSNAME || type == GNUTLS_SAN_RFC822NAME || type == GNUTLS_SAN_URI) {
      names.emplace_back(name.data(), size);
    } else if (type == GNUTLS_SAN_IPADDRESS && (size == 4 || size == 16)) {
      std::array<char, INET6_ADDRSTRLEN> text{};
      inet_ntop(size == 4 ? AF_INET : AF_INET6, name.data(), text.data(), text.size());
      names.emplace_back(text.data());
    } else if (type < 0) {
      return names;
    }
  }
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
  const std::string allowed = priority_string(settings_, has_rsa_key(certificate));
  checked(gnutls_priority_init(&priorities, allowed.c_str(), nullptr),
          "the TLS versions and ciphers");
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

bool Tls::admits(gnutls_session_t session) const {
  if (settings_.allowed_names.empty()) {
    return true;
  }
  unsigned count = 0;
  const gnutls_datum_t* chain = gnutls_certificate_get_peers(session, &count);
  return chain != nullptr &&
         std::ranges::any_of(alternative_names(parse_certificate(*chain, GNUTLS_X509_FMT_DER)),
                             [this](const std::string& name) {
                               return std::ranges::contains(settings_.allowed_names, name);
                             });
}

}  // namespace hugeward
