#include "http/listen_address.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cstring>
#include <limits>
#include <memory>
#include <set>

#include "model/error.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

using AddressList = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

AddressList resolve(const ListenAddress& address) {
  // Without a name, getaddrinfo gives both families' loopback, or with AI_PASSIVE their wildcard.
  const bool everywhere = address.host.empty() || address.host == "::";
  const bool nameless = everywhere || address.host == "localhost";
  const addrinfo hints{.ai_flags = AI_NUMERICSERV | (everywhere ? AI_PASSIVE : 0),
                       .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error = getaddrinfo(nameless ? nullptr : address.host.c_str(),
                                std::to_string(address.port).c_str(), &hints, &found);
  if (error != 0) {
    throw Error("cannot listen on {}: {}", address.to_string(), gai_strerror(error));
  }
  return {found, freeaddrinfo};
}

// Leaves the reason for a failure in errno.
Fd open_tcp_listener(const addrinfo& where, std::uint16_t& port) {
  // An IPv6 address has room for an IPv4 one, and both have the port in the same place.
  sockaddr_in6 address{};
  std::memcpy(&address, where.ai_addr, where.ai_addrlen);
  address.sin6_port = htons(port);
  auto* generic = reinterpret_cast<sockaddr*>(&address);  // NOLINT(*-reinterpret-cast)
  socklen_t length = where.ai_addrlen;
  const int on = 1;
  Fd fd(socket(where.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd || setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      (where.ai_family == AF_INET6 &&
       setsockopt(fd.get(), IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on) != 0) ||
      bind(fd.get(), generic, length) != 0 || listen(fd.get(), SOMAXCONN) != 0 ||
      getsockname(fd.get(), generic, &length) != 0) {
    return {};
  }
  port = ntohs(address.sin6_port);
  return fd;
}

}  // namespace

ListenAddress ListenAddress::parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const auto port = parse_integer(colon == std::string_view::npos ? "" : text.substr(colon + 1));
  if (!port || *port < 0 || *port > std::numeric_limits<std::uint16_t>::max()) {
    throw Error("\"{}\" does not end in a colon and a port from 0 to 65535", text);
  }
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.find_first_of(":/[] ") != std::string_view::npos) {
    throw Error("\"{}\" is not a host; an IPv6 address goes in brackets", host);
  }
  return {std::string(host), static_cast<std::uint16_t>(*port)};
}

std::string ListenAddress::to_string() const {
  return fmt::format("{}:{}", host.contains(':') ? "[" + host + "]" : host, port);
}

std::vector<Fd> listen_on(ListenAddress& address) {
  const AddressList found = resolve(address);
  std::vector<Fd> sockets;
  std::set<std::string> tried;  // a hosts file may list an address twice
  int error = 0;
  for (const addrinfo* where = found.get(); where != nullptr; where = where->ai_next) {
    const auto* bytes = static_cast<const char*>(static_cast<const void*>(where->ai_addr));
    if (!tried.emplace(bytes, where->ai_addrlen).second) {
      continue;
    }
    if (Fd fd = open_tcp_listener(*where, address.port)) {
      sockets.push_back(std::move(fd));
    } else if (error = errno; error != EAFNOSUPPORT && error != EADDRNOTAVAIL) {
      sockets.clear();
      break;
    }
  }
  if (sockets.empty()) {
    throw Error("cannot listen on {}: {}; choose another --web.listen-address", address.to_string(),
                errno_text(error));
  }
  return sockets;
}

}  // namespace hugeward
