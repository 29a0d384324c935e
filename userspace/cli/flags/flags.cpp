#include "cli/flags/flags.hpp"

#include <algorithm>
#include <cctype>

#include "cli/flags/choice.hpp"

namespace hugeward {

void Flags::toggle(const std::string& name, const std::string& help, bool& value) {
  const Parser parse_word = choice(value, {{"true", true},
                                           {"false", false},
                                           {"yes", true},
                                           {"no", false},
                                           {"on", true},
                                           {"off", false},
                                           {"1", true},
                                           {"0", false}});
  const auto parse_any_case = [parse_word](std::string word) {
    std::ranges::transform(word, word.begin(), [](unsigned char c) { return std::tolower(c); });
    parse_word(word);
  };
  flags_.push_back({{name, "true", help}, section_, Flag::Takes::nothing, parse_any_case});
}

void Flags::text(const FlagHelp& flag, std::string& value) {
  parsed(flag, [&value](const std::string& given) { value = given; });
}

void Flags::parsed(const FlagHelp& flag, Parser parser) {
  flags_.push_back({flag, section_, Flag::Takes::value, std::move(parser)});
}

void Flags::rest(const FlagHelp& flag, std::vector<std::string>& arguments) {
  const auto keep = [&arguments](const std::string& word) { arguments.push_back(word); };
  flags_.push_back({flag, section_, Flag::Takes::rest, keep});
}

const Flag* Flags::find_setting(std::string_view name) const {
  const auto found = std::ranges::find_if(flags_, [name](const Flag& flag) {
    return !flag.is_positional() && std::string_view(flag.shown.name).substr(2) == name;
  });
  return found != flags_.end() ? &*found : nullptr;
}

}  // namespace hugeward
