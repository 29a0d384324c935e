#include "http/web_config.hpp"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <ranges>
#include <vector>

#include "host/file.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

constexpr std::size_t kWebConfigSizeLimit = std::size_t{64} << 10;
constexpr std::size_t kPemSizeLimit = std::size_t{1} << 20;

struct ClientAuth {
  std::string_view name;
  bool ask;
  bool require;
  bool verify;
};

constexpr std::array kClientAuths{ClientAuth{"NoClientCert", false, false, false},
                                  ClientAuth{"RequestClientCert", true, false, false},
                                  ClientAuth{"RequireAnyClientCert", true, true, false},
                                  ClientAuth{"VerifyClientCertIfGiven", true, false, true},
                                  ClientAuth{"RequireAndVerifyClientCert", true, true, true}};

using GnutlsNames = std::map<std::string_view, std::string_view>;

// What follows "_WITH_" in Go's name of a suite. Ciphers that hugeward never offers have no name.
const GnutlsNames& cipher_names() {
  static const GnutlsNames kNames{{"AES_128_GCM_SHA256", "AES-128-GCM"},
                                  {"AES_256_GCM_SHA384", "AES-256-GCM"},
                                  {"CHACHA20_POLY1305_SHA256", "CHACHA20-POLY1305"},
                                  {"AES_128_CBC_SHA", ""},
                                  {"AES_256_CBC_SHA", ""}};
  return kNames;
}

// One map of the YAML file. It refuses every key that is not in `supported`, unless that is empty.
class WebSection {
 public:
  WebSection(const YAML::Node& node, std::string_view name,
             const std::vector<std::string_view>& supported) {
    if (!node.IsMap() && !node.IsNull()) {
      throw Error("{} is not a map of keys to values", name);
    }
    for (const auto& entry : node) {
      const std::string& key = entry.first.Scalar();
      const int line = entry.first.Mark().line + 1;
      if (!supported.empty() && !std::ranges::contains(supported, key)) {
        throw Error("line {}: \"{}\" is not supported; {} may have {}", line, key, name,
                    fmt::join(supported, ", "));
      }
      if (!values_.emplace(key, entry.second).second) {
        throw Error("line {}: {} is given twice", line, key);
      }
    }
  }

  bool empty() const { return values_.empty(); }
  YAML::Node at(const std::string& key) const {
    return values_.contains(key) ? values_.at(key) : YAML::Node();
  }
  std::string text(const std::string& key) const {
    const YAML::Node value = at(key);
    if (!value.IsScalar() && !value.IsNull()) {
      throw Error("{} takes a single value", key);
    }
    return value.Scalar();
  }
  std::map<std::string, std::string> texts() const {
    std::map<std::string, std::string> all;
    for (const auto& [key, value] : values_) {
      all[key] = text(key);
    }
    return all;
  }
  std::vector<std::string> list(const std::string& key) const {
    const YAML::Node value = at(key);
    const auto is_single = [](const YAML::Node& item) { return item.IsScalar(); };
    if (!value.IsNull() &&
        !(value.IsSequence() && std::all_of(value.begin(), value.end(), is_single))) {
      throw Error("{} takes a list, as in [a, b]", key);
    }
    return value.IsNull() ? std::vector<std::string>() : value.as<std::vector<std::string>>();
  }
  void require_boolean(const std::string& key) const {
    if (bool value = false; !at(key).IsNull() && !YAML::convert<bool>::decode(at(key), value)) {
      throw Error("{} is neither true nor false", key);
    }
  }

 private:
  std::map<std::string, YAML::Node> values_;
};

std::string read_limited(const std::string& path, std::size_t limit, std::string_view what) {
  auto text = read_file(path, limit);
  if (!text) {
    throw Error(
        "cannot read {}: {}", what,
        errno == EFBIG ? fmt::format("it is larger than {} KiB", limit >> 10) : errno_text());
  }
  return std::move(*text);
}

// The text of `key`, or of the file in `key`_file, which is relative to `directory`.
std::string pem_of(const WebSection& tls, const std::string& key,
                   const std::filesystem::path& directory) {
  const std::string file = tls.text(key + "_file");
  if (file.empty()) {
    return tls.text(key);
  }
  if (!tls.text(key).empty()) {
    throw Error("both {0} and {0}_file are given; keep one", key);
  }
  const std::string path = directory / file;
  return read_limited(path, kPemSizeLimit, fmt::format("{}_file {}", key, path));
}

int tls_version(const WebSection& tls, const std::string& key, int fallback) {
  const std::string name = tls.text(key);
  if (!name.empty() && name != "TLS12" && name != "TLS13") {
    throw Error("{} is \"{}\"; TLS12 and TLS13 are supported", key, name);
  }
  return name.empty() ? fallback : std::stoi(name.substr(3));
}

const ClientAuth& client_auth(const WebSection& tls) {
  const std::string name = tls.text("client_auth_type");
  std::vector<std::string_view> names;
  for (const ClientAuth& auth : kClientAuths) {
    if (name.empty() || name == auth.name) {
      return auth;
    }
    names.push_back(auth.name);
  }
  throw Error("client_auth_type is \"{}\", and not one of {}", name, fmt::join(names, ", "));
}

void add_suite(std::string_view suite, TlsSettings& settings) {
  // The suites of TLS 1.3 and those without forward secrecy are valid names that add nothing.
  std::vector<std::string> unused;
  for (const auto& [prefix, ciphers] : {std::pair{"TLS_ECDHE_RSA_WITH_", &*settings.rsa_ciphers},
                                        {"TLS_ECDHE_ECDSA_WITH_", &*settings.ecdsa_ciphers},
                                        {"TLS_RSA_WITH_", &unused},
                                        {"TLS_", &unused}}) {
    for (const auto& [ending, cipher] : cipher_names()) {
      if (suite == fmt::format("{}{}", prefix, ending)) {
        if (!cipher.empty()) {
          ciphers->emplace_back(cipher);
        }
        return;
      }
    }
  }
  throw Error(
      "cipher_suites has \"{}\", which is unknown or insecure; a right name is "
      "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
      suite);
}

void read_algorithms(const WebSection& tls, TlsSettings& settings) {
  static const GnutlsNames kGroups{{"CurveP256", "GROUP-SECP256R1"},
                                   {"CurveP384", "GROUP-SECP384R1"},
                                   {"CurveP521", "GROUP-SECP521R1"},
                                   {"X25519", "GROUP-X25519"}};
  for (const std::string& curve : tls.list("curve_preferences")) {
    if (!kGroups.contains(curve)) {
      throw Error("curve_preferences has \"{}\", and not one of {}", curve,
                  fmt::join(std::views::keys(kGroups), ", "));
    }
    settings.groups.emplace_back(kGroups.at(curve));
  }
  if (const auto suites = tls.list("cipher_suites"); !suites.empty()) {
    settings.rsa_ciphers.emplace();
    settings.ecdsa_ciphers.emplace();
    for (const std::string& suite : suites) {
      add_suite(suite, settings);
    }
  }
  tls.require_boolean("prefer_server_cipher_suites");  // the toolkit's TLS library ignores it too
}

TlsSettings tls_settings(const WebSection& tls, const std::filesystem::path& directory) {
  const ClientAuth& auth = client_auth(tls);
  TlsSettings settings{pem_of(tls, "cert", directory),
                       pem_of(tls, "key", directory),
                       pem_of(tls, "client_ca", directory),
                       auth.ask,
                       auth.require,
                       auth.verify};
  settings.min_version = tls_version(tls, "min_version", settings.min_version);
  settings.max_version = tls_version(tls, "max_version", settings.max_version);
  if (settings.certificate.empty() || settings.key.empty()) {
    throw Error("tls_server_config needs a cert_file and a key_file, neither of them empty");
  }
  if (settings.min_version > settings.max_version) {
    throw Error("min_version is above max_version");
  }
  if (auth.verify && settings.client_authorities.empty()) {
    throw Error("client_auth_type {} needs a client_ca_file", auth.name);
  }
  if (!auth.verify && !settings.client_authorities.empty()) {
    throw Error("client_ca_file does nothing without client_auth_type: RequireAndVerifyClientCert");
  }
  settings.allowed_names = tls.list("client_allowed_sans");
  if (!tls.at("client_allowed_sans").IsNull() && settings.allowed_names.empty()) {
    throw Error("client_allowed_sans is empty, which would admit nobody");
  }
  if (!settings.allowed_names.empty() && !auth.require) {
    throw Error("client_allowed_sans needs client_auth_type: RequireAndVerifyClientCert");
  }
  read_algorithms(tls, settings);
  return settings;
}

// "$2y$10$" and 53 characters.
bool is_bcrypt_hash(std::string_view hash) {
  constexpr std::string_view kDigits =
      "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
  const auto parts = split(hash, '$');
  if (parts.size() != 4 || !parts[0].empty() || parts[2].size() != 2) {
    return false;
  }
  const auto cost = parse_integer(parts[2]).value_or(0);
  return (parts[1] == "2a" || parts[1] == "2b" || parts[1] == "2y") && cost >= 4 && cost <= 31 &&
         parts[3].size() == 53 && parts[3].find_first_not_of(kDigits) == std::string_view::npos;
}

HttpRules http_rules(const WebSection& top) {
  HttpRules rules{.users = WebSection(top.at("basic_auth_users"), "basic_auth_users", {}).texts()};
  for (const auto& [user, hash] : rules.users) {
    if (!is_bcrypt_hash(hash)) {
      throw Error("the password of \"{}\" is not a bcrypt hash; `htpasswd -nBC 10 \"\"` makes one",
                  user);
    }
  }
  const WebSection http(top.at("http_server_config"), "http_server_config", {"http2", "headers"});
  http.require_boolean("http2");  // it only allows HTTP/2, and every client falls back
  const WebSection headers(http.at("headers"), "headers",
                           {"Content-Security-Policy", "Strict-Transport-Security",
                            "X-Content-Type-Options", "X-Frame-Options", "X-XSS-Protection"});
  for (const auto& [name, text] : headers.texts()) {
    const std::string value(trim(text));
    if (printable_line(value) != value) {
      throw Error("the header {} has a line break or a control character", name);
    }
    if (!value.empty()) {
      rules.headers[name] = value;
    }
  }
  return rules;
}

WebConfig parse_web_config(const std::string& path) {
  std::vector<YAML::Node> documents =
      YAML::LoadAll(with_line_feeds(read_limited(path, kWebConfigSizeLimit, "it")));
  std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
  if (documents.size() > 1) {
    throw Error("it has more than one YAML document");
  }
  const WebSection top(documents.empty() ? YAML::Node() : documents.front(), "the file",
                       {"tls_server_config", "http_server_config", "basic_auth_users"});
  const WebSection tls(top.at("tls_server_config"), "tls_server_config",
                       {"cert_file", "key_file", "client_ca_file", "cert", "key", "client_ca",
                        "client_auth_type", "client_allowed_sans", "min_version", "max_version",
                        "cipher_suites", "curve_preferences", "prefer_server_cipher_suites"});
  WebConfig config{.rules = http_rules(top)};
  if (!tls.empty()) {
    config.tls = tls_settings(tls, std::filesystem::path(path).parent_path());
  }
  return config;
}

}  // namespace

WebConfig read_web_config(const std::string& path) {
  try {
    return parse_web_config(path);
  } catch (const YAML::Exception& error) {
    throw Error("{}: line {} is not valid YAML, which is indented with plain spaces: {}", path,
                error.mark.line + 1, error.msg);
  } catch (const Error& error) {
    throw Error("{}: {}", path, error.what());
  }
}

}  // namespace hugeward
