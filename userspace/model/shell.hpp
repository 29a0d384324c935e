#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hugeward {

// Quotes a name as one word of printable ASCII, which bash and zsh read as exactly these bytes. A
// shell that lacks $'...' may read a wrong name, but executes no part of it.
std::string shell_word(std::string_view bytes);

// Quotes many paths, and shortens numbered ones to "rtemap_{0..63}". It never writes a glob,
// because a glob could match other files.
std::string shell_words(const std::vector<std::string>& paths);

}  // namespace hugeward
