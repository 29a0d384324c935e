#include "kubelet/arguments.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "kubelet/fields.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

bool names_flag(std::string_view argument, std::string_view name) {
  const auto alike = [](char given, char wanted) { return (given == '_' ? '-' : given) == wanted; };
  return !name.empty() && argument.starts_with("--") &&
         std::ranges::equal(argument.substr(2, argument.find('=') - 2), name, alike);
}

bool is_true(std::string_view text) { return text.find_first_of("1tT") == 0; }

// A boolean flag takes a value only in the form --flag=value.
std::optional<bool> switch_in(const Arguments& arguments, std::string_view name) {
  std::optional<bool> on;
  for (const std::string& argument : arguments) {
    if (names_flag(argument, name)) {
      const auto at = argument.find('=');
      on = at == std::string::npos || is_true(argument.substr(at + 1));
    }
  }
  return on;
}

// If the flag is present, clears `field` and then calls `add` for each of the flag's values.
template <typename T, typename Add>
void replace(T& field, const Arguments& arguments, std::string_view flag, const std::string& origin,
             const Add& add) {
  const auto values = values_of(arguments, flag);
  if (!values.empty()) {
    field = {};
  }
  try {
    std::ranges::for_each(values, add);
  } catch (const Error& error) {
    throw Error("--{} ({}): {}", flag, origin, error.what());
  }
}

// Unlike the other flags, --feature-gates leaves alone the keys that it does not name.
void apply_gate_flags(Settings& settings, const Arguments& arguments, const std::string& origin) {
  for (const std::string& list : values_of(arguments, "feature-gates")) {
    for (const std::string_view gate : split(list, ',')) {
      if (const auto sides = split(gate, '='); trim(sides.front()) == kHugepagesGate) {
        settings.hugepages_gate = {is_true(trim(sides.back())), origin};
      }
    }
  }
}

}  // namespace

std::vector<std::string> values_of(const Arguments& arguments, std::string_view name) {
  std::vector<std::string> values;
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    if (!names_flag(*argument, name)) {
      continue;
    }
    if (const auto at = argument->find('='); at != std::string::npos) {
      values.push_back(argument->substr(at + 1));
    } else if (argument + 1 != arguments.end()) {
      values.push_back(*++argument);
    }
  }
  return values;
}

std::string last_value_of(const Arguments& arguments, std::string_view name,
                          std::string_view otherwise) {
  const auto values = values_of(arguments, name);
  return values.empty() ? std::string(otherwise) : values.back();
}

void apply_arguments(Settings& settings, const Arguments& arguments, const std::string& origin) {
  for (const auto& field : kMapFields) {
    replace(field.of(settings), arguments, field.flag, origin, [&](const std::string& text) {
      for (auto& [key, value] : parse_text_map(text, field.flag == "eviction-hard" ? '<' : '=')) {
        field.of(settings)[key] = {std::move(value), origin};
      }
    });
  }
  for (const auto& field : kTextFields) {
    for (std::string& text : values_of(arguments, field.flag)) {
      field.of(settings) = {std::move(text), origin};
    }
  }
  for (const auto& field : kSwitchFields) {
    if (const auto on = switch_in(arguments, field.flag)) {
      field.of(settings) = {*on, origin};
    }
  }
  apply_gate_flags(settings, arguments, origin);
  replace(settings.reserved_memory, arguments, "reserved-memory", origin, [&](const auto& text) {
    for (NodeAmount& entry : parse_node_amounts(text)) {
      settings.reserved_memory.push_back({std::move(entry), origin});
    }
  });
  replace(settings.targets, arguments, "enforce-node-allocatable", origin, [&](const auto& text) {
    settings.targets.origin = origin;
    for (const auto target : text.empty() ? std::vector<std::string_view>{} : split(text, ',')) {
      settings.targets.value.emplace_back(target);
    }
  });
}

Arguments shell_words(std::string_view text) {
  Arguments result;
  bool in_word = false;
  char quote = 0;
  const auto word = [&]() -> std::string& {
    return std::exchange(in_word, true) ? result.back() : result.emplace_back();
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char next = text[at];
    if (next == '\\' && quote != '\'' && at + 1 < text.size()) {
      if (const char escaped = text[++at]; escaped != '\n' && escaped != '\r') {
        word() += escaped;
      }
    } else if (quote != 0 ? next == quote : next == '"' || next == '\'') {
      quote = quote != 0 ? '\0' : next;
      word();
    } else if (quote == 0 && trim(text.substr(at, 1)).empty()) {
      in_word = false;
    } else if (quote == 0 && next == '#' && !in_word) {
      at = std::min(text.find('\n', at), text.size());
    } else {
      word() += next;
    }
  }
  return result;
}

Arguments flags_in_environment(std::string_view text) {
  constexpr std::string_view kNameLetters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_ ";
  std::map<std::string_view, std::string> values;
  std::string_view name;
  bool continued = false;
  for (const std::string_view untrimmed : split(text, '\n')) {
    const std::string_view line = trim(untrimmed);
    const std::size_t end = line.find_first_not_of(kNameLetters);
    if (!continued && end != std::string_view::npos && line[end] == '=') {
      name = trim(line.substr(0, end));
      values[name] = line.substr(end + 1);
    } else if (continued || (!line.starts_with('#') && !line.starts_with(';'))) {
      values[name].append("\n").append(untrimmed);
    } else {
      continue;
    }
    continued = line.ends_with('\\');
  }
  Arguments arguments;
  for (const auto& [variable, value] : values) {
    for (const std::string& word : shell_words(value)) {
      std::ranges::move(shell_words(word), std::back_inserter(arguments));
    }
  }
  return arguments;
}

}  // namespace hugeward
