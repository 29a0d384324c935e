#include "cli/settings_file.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <sstream>

#include "model/error.hpp"
#include "model/spelling.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

std::string settings_text(const std::string& path, std::istream& input) {
  constexpr std::streamsize kSizeLimit = 64 << 10;
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  // A pipe would be empty when the agent reloads, which would drop every setting.
  if (input.tellg() < 0) {
    throw Error("cannot read the settings file {}: it is not a regular file", path);
  }
  std::string text(kSizeLimit + 1, '\0');
  text.resize(input.read(text.data(), std::ssize(text)).gcount());
  if (input.bad() || std::ssize(text) > kSizeLimit) {
    throw Error("cannot read the settings file {}: {}", path,
                input.bad() ? errno_text() : "it is larger than 64 KiB");
  }
  if (text.contains('\0')) {
    throw Error("{} is not UTF-8 text; save it as that", path);
  }
  return with_line_feeds(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
}

// CLI11 keeps no line numbers, so it is given one line at a time.
std::vector<CLI::ConfigItem> items_in_line(std::string_view line) {
  // Our values have commas and brackets, and our names have dots. CLI11 would take those for lists
  // and sections, so it is told to look for characters that no text has.
  CLI::ConfigBase format;
  format.arrayBounds('\x01', '\x02')->parentSeparator('\x03');
  std::istringstream input{std::string(line)};
  return format.from_config(input);
}

// Such as ";1:hugepages-2Mi=2Mi". CLI11 would take it for a comment, and a node would be lost.
bool continues_reserved_memory(std::string_view line) {
  return line.starts_with(';') && parse_integer(line.substr(1, line.find(':') - 1));
}

SettingsLine misspelt_line(int number, std::string_view given,
                           const std::vector<std::string_view>& names) {
  // Finds the name in "--name", "name: value" and "name value" too.
  std::string_view word = given.substr(std::min(given.find_first_not_of('-'), given.size()));
  word = word.substr(0, word.find_first_of(": \t"));
  return {.number = number,
          .name = std::string(nearest_name(word, names).value_or("")),
          .malformed = fmt::format("\"{}\" is not a setting{}; each line is a flag's name without "
                                   "the dashes and its value, as in log.level = info",
                                   given, nearest_hint(word, names))};
}

std::optional<SettingsLine> parse_settings_line(int number, std::string_view text,
                                                const std::vector<std::string_view>& names) {
  if (continues_reserved_memory(text)) {
    return SettingsLine{number, "reserved-memory", std::nullopt,
                        fmt::format("a value cannot go on in the next line: {}", text)};
  }
  const std::vector<CLI::ConfigItem> items = items_in_line(text);
  if (items.empty()) {
    return std::nullopt;
  }
  const CLI::ConfigItem& item = items.front();
  if (!item.parents.empty()) {
    return SettingsLine{.number = number,
                        .malformed = fmt::format("{}: the file has no sections", text)};
  }
  if (!std::ranges::contains(names, item.name)) {
    return misspelt_line(number, item.name, names);
  }
  const bool has_value = text.contains('=') && !item.inputs.empty();
  return SettingsLine{number, item.name,
                      has_value ? std::optional(item.inputs.front()) : std::nullopt};
}

}  // namespace

std::optional<std::string> SettingsFile::apply(const SettingsLine& line, const Flag* flag) const {
  if (!line.malformed.empty()) {
    return fmt::format("{}:{}: {}", path, line.number, line.malformed);
  }
  if (flag == nullptr) {
    return std::nullopt;
  }
  try {
    if (!line.value && flag->takes != Flag::Takes::nothing) {
      throw Error("it needs a value");
    }
    flag->parse(line.value.value_or("true"));
    return std::nullopt;
  } catch (const Error& error) {
    return fmt::format("{0}:{1}: {2}: {3}; a right form is {2} = {4}", path, line.number, line.name,
                       error.what(), flag->shown.form);
  }
}

std::optional<std::string> SettingsFile::place_of(std::string_view name) const {
  const auto last = std::find_if(lines.rbegin(), lines.rend(),
                                 [name](const SettingsLine& line) { return line.name == name; });
  return last != lines.rend() ? std::optional(fmt::format("{}:{}", path, last->number))
                              : std::nullopt;
}

SettingsFile read_settings_file(const std::string& path, std::istream& input,
                                const std::vector<std::string_view>& names) {
  const std::string text = settings_text(path, input);
  SettingsFile file{path};
  int number = 0;
  for (const std::string_view each : split(text, '\n')) {
    if (auto line = parse_settings_line(++number, trim(each), names)) {
      file.lines.push_back(std::move(*line));
    }
  }
  return file;
}

}  // namespace hugeward
