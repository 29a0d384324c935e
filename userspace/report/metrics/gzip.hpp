#pragma once

#include <string>
#include <string_view>

namespace hugeward {

// The body of a response with "Content-Encoding: gzip".
std::string gzip(std::string_view text);

}  // namespace hugeward
