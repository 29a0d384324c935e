#include "http/web_config.hpp"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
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

// One map of the YAML file. It refuses every key that is not in `supported`.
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
      if (std::find(supported.begin(), supported.end(), key) == supported.end()) {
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
  return settings;
}

std::optional<TlsSettings> parse_web_config(const std::string& path) {
  std::vector<YAML::Node> documents =
      YAML::LoadAll(with_line_feeds(read_limited(path, kWebConfigSizeLimit, "it")));
  std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
  if (documents.size() > 1) {
    throw Error("it has more than one YAML document");
  }
  const WebSection top(documents.empty() ? YAML::Node() : documents.front(), "the file",
                       {"tls_server_config", "http_server_config"});
  const WebSection http(top.at("http_server_config"), "http_server_config", {"http2"});
  if (!http.text("http2").empty() && http.at("http2").as<bool>(true)) {
    throw Error("http2 can only be false");
  }
  const WebSection tls(top.at("tls_server_config"), "tls_server_config",
                       {"cert_file", "key_file", "client_ca_file", "cert", "key", "client_ca",
                        "client_auth_type", "min_version", "max_version"});
  if (tls.empty()) {
    return std::nullopt;
  }
  return tls_settings(tls, std::filesystem::path(path).parent_path());
}

}  // namespace

std::optional<TlsSettings> read_web_config(const std::string& path) {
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
