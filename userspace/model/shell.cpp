#include "model/shell.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "model/text.hpp"

namespace hugeward {
namespace {

bool is_plain_in_shell(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 ||
         std::string_view("/._-+,:@").contains(byte);
}

bool fits_single_quotes(char byte) {
  return byte >= ' ' && byte <= '~' && byte != '\'' && byte != '\\';
}

}  // namespace

std::string shell_word(std::string_view bytes) {
  if (!bytes.empty() && std::ranges::all_of(bytes, is_plain_in_shell)) {
    return std::string(bytes);
  }
  if (std::ranges::all_of(bytes, fits_single_quotes)) {
    return fmt::format("'{}'", bytes);
  }
  std::string word = "$'";
  for (const char byte : bytes) {
    word += is_plain_in_shell(byte) ? std::string(1, byte)
                                    : fmt::format("\\{:03o}", static_cast<unsigned char>(byte));
  }
  return word + "'";
}

std::string shell_words(const std::vector<std::string>& paths) {
  std::vector<std::string> quoted;
  std::map<std::string_view, std::vector<std::int64_t>> numbered;
  for (const std::string_view path : paths) {
    const std::size_t digits = path.find_last_not_of("0123456789") + 1;
    const auto number = parse_integer(path.substr(digits));
    if (number && digits > 0 && std::to_string(*number) == path.substr(digits) &&
        *number < 1'000'000'000) {
      numbered[path.substr(0, digits)].push_back(*number);
    } else {
      quoted.push_back(shell_word(path));
    }
  }
  for (auto& [stem, numbers] : numbered) {
    std::ranges::sort(numbers);
    for (auto first = numbers.begin(); first != numbers.end();) {
      auto last =
          std::adjacent_find(first, numbers.end(), [](auto a, auto b) { return b != a + 1; });
      last -= last == numbers.end() ? 1 : 0;
      quoted.push_back(first == last
                           ? shell_word(fmt::format("{}{}", stem, *first))
                           : fmt::format("{}{{{}..{}}}", shell_word(stem), *first, *last));
      first = last + 1;
    }
  }
  return fmt::format("{}", fmt::join(quoted, " "));
}

}  // namespace hugeward
