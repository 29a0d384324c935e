#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "host/file.hpp"

namespace hugeward {

struct ListenAddress {
  std::string host;  // empty for every interface
  std::uint16_t port = 0;

  // "HOST:PORT", "[IPV6]:PORT" or ":PORT". Throws.
  static ListenAddress parse(std::string_view text);
  std::string to_string() const;

  bool operator==(const ListenAddress&) const = default;
};

// A listening socket for each address of the host; "localhost" and "" have both families where the
// machine does. Port 0 becomes the port that the kernel chose. Throws.
std::vector<Fd> listen_on(ListenAddress& address);

}  // namespace hugeward
