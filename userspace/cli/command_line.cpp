#include "cli/command_line.hpp"

#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <span>

#include "cli/settings_review.hpp"
#include "host/file.hpp"
#include "model/error.hpp"
#include "model/spelling.hpp"
#include "model/version.hpp"

namespace hugeward {
namespace {

using Words = std::span<const std::string>;

void parse_typed_value(const Flag& flag, const std::string& value) {
  try {
    flag.parse(value);
  } catch (const Error& error) {
    throw Error("{}: {}; a right form is {}{}", flag.shown.name, error.what(),
                flag.is_positional() ? "" : flag.shown.name + "=", flag.shown.form);
  }
}

void add_to_subcommand(CLI::App& subcommand, const Flag& flag) {
  const auto& [name, form, help] = flag.shown;
  CLI::Option* option = flag.takes == Flag::Takes::nothing
                            ? subcommand.add_flag(name, help)
                            : subcommand.add_option(name, help)->type_name(form);
  option->group(flag.section.heading)->take_all()->each([flag](const std::string& value) {
    parse_typed_value(flag, value);
  });
}

// CLI11 would take the next argument for the value of "--flag=", which the kubelet reads as empty.
std::vector<std::string> with_empty_values(Words arguments) {
  std::vector<std::string> result;
  for (const std::string& argument : arguments) {
    if (argument.starts_with("--") && argument.find('=') == argument.size() - 1) {
      result.insert(result.end(), {argument.substr(0, argument.size() - 1), ""});
    } else {
      result.push_back(argument);
    }
  }
  return result;
}

// CLI11 wants one item for each flag, with all its values, and addressed to the subcommand.
std::vector<CLI::ConfigItem> config_items(const std::vector<SettingsLine>& lines,
                                          const std::string& subcommand, const Flags& flags) {
  std::map<std::string, std::vector<std::string>> values;
  for (const SettingsLine& line : lines) {
    if (flags.find_setting(line.name)->takes == Flag::Takes::nothing) {
      values[line.name].clear();  // a toggle has one value, and the last line gives it
    }
    values[line.name].push_back(line.value.value_or("true"));
  }
  std::vector<CLI::ConfigItem> items;
  items.reserve(values.size());
  for (const auto& [name, inputs] : values) {
    items.push_back({{subcommand}, name, inputs});
  }
  return items;
}

// CLI11's way to take a settings file of another format. Its own has a section for each
// subcommand, where ours serves them all.
class SettingsFormat : public CLI::ConfigBase {
 public:
  using Reader = std::function<std::vector<CLI::ConfigItem>(std::istream&)>;

  explicit SettingsFormat(Reader reader) : reader_(std::move(reader)) {}

  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    return reader_(input);
  }

 private:
  Reader reader_;
};

class CommandLine {
 public:
  explicit CommandLine(const std::vector<CommandEntry>& commands);

  std::unique_ptr<Command> parse(const std::vector<std::string>& arguments);

 private:
  struct Subcommand {
    const CommandEntry* entry;
    std::unique_ptr<Command> command;
    Flags flags;
    CLI::App* app = nullptr;
  };

  Subcommand* chosen();
  void require_command_name(const std::string& word) const;
  bool parse_flags(Words arguments);
  std::vector<CLI::ConfigItem> read_settings(std::istream& input);
  void require_settings_read() const;
  static void take_rest(const Subcommand& subcommand, std::optional<Words> rest);

  const std::vector<CommandEntry>* commands_;
  CLI::App app_{"Who has the hugepages on each NUMA node, who is about to fail, and why.",
                "hugeward"};
  CLI::Option* config_;
  std::vector<Subcommand> subcommands_;
  std::optional<SettingsReview> review_;  // absent until CLI11 has opened a settings file
};

CommandLine::CommandLine(const std::vector<CommandEntry>& commands)
    : commands_(&commands),
      config_(app_.set_config("--config", kDefaultSettingsFile,
                              "File of settings, one \"name = value\" a line")
                  ->type_name("FILE")) {
  const auto formatter = std::make_shared<CLI::Formatter>();
  formatter->column_width(36);  // deploy/man/write-page relies on it
  formatter->label("SUBCOMMAND", "COMMAND");
  app_.formatter(formatter);
  app_.config_formatter(std::make_shared<SettingsFormat>(
      [this](std::istream& input) { return read_settings(input); }));
  app_.set_version_flag("--version", fmt::format("hugeward {}", version()));
  app_.require_subcommand(1);
  for (const CommandEntry& entry : commands) {
    Subcommand& added = subcommands_.emplace_back(Subcommand{&entry, entry.make()});
    added.command->declare(added.flags);
    // Only the top level can have a settings file, so --config falls through to it.
    added.app = app_.add_subcommand(entry.name, entry.summary)
                    ->group("Commands")
                    ->fallthrough()
                    ->footer("Settings:\n" + formatter->make_option(config_, false));
    for (const Flag& flag : added.flags.all()) {
      add_to_subcommand(*added.app, flag);
    }
  }
}

std::unique_ptr<Command> CommandLine::parse(const std::vector<std::string>& arguments) {
  require_command_name(arguments.front());
  // CLI11 would take "[a,b]" for a list, so what follows "--" is kept from it.
  const auto dashes = std::ranges::find(arguments, "--");
  if (!parse_flags({arguments.begin(), dashes})) {
    return nullptr;
  }
  Subcommand& subcommand = *chosen();
  take_rest(subcommand, dashes == arguments.end()
                            ? std::nullopt
                            : std::optional(Words(dashes + 1, arguments.end())));
  Command& command = *subcommand.command;
  for (const CLI::Option* option : subcommand.app->parse_order()) {
    command.origins[option->get_name()] = Command::kCommandLine;
  }
  if (review_) {
    for (const SettingsLine& line : review_->accepted) {
      command.origins["--" + line.name] = review_->file.path;
    }
    for (const std::string& warning : review_->warnings) {
      spdlog::warn("{}", warning);
    }
    command.settings_file = review_->file;
  }
  return std::move(subcommand.command);
}

CommandLine::Subcommand* CommandLine::chosen() {
  const auto found = std::ranges::find_if(
      subcommands_, [](const Subcommand& subcommand) { return subcommand.app->parsed(); });
  return found != subcommands_.end() ? &*found : nullptr;
}

void CommandLine::require_command_name(const std::string& word) const {
  std::vector<std::string_view> names(commands_->size());
  std::ranges::transform(*commands_, names.begin(), &CommandEntry::name);
  if (!word.starts_with('-') && !std::ranges::contains(names, word)) {
    throw Error("\"{}\" is not a command{}; see hugeward --help", word, nearest_hint(word, names));
  }
}

// False if only help or the version was asked for.
bool CommandLine::parse_flags(Words arguments) {
  std::vector<std::string> reversed = with_empty_values(arguments);
  std::ranges::reverse(reversed);
  try {
    app_.parse(reversed);
  } catch (const CLI::Success& request) {
    app_.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    if (dynamic_cast<const CLI::FileError*>(&error) != nullptr) {
      require_settings_read();
    }
    throw Error("{}; see hugeward {}--help", error.what(),
                chosen() != nullptr ? chosen()->app->get_name() + " " : "");
  }
  require_settings_read();
  return true;
}

std::vector<CLI::ConfigItem> CommandLine::read_settings(std::istream& input) {
  const Subcommand* subcommand = chosen();
  if (subcommand == nullptr || subcommand->app->count("--help") > 0) {
    return {};
  }
  std::set<std::string> typed;
  for (const CLI::Option* option : subcommand->app->parse_order()) {
    typed.insert(option->get_name());
  }
  review_ =
      review_settings(config_->as<std::string>(), input, *commands_, *subcommand->entry, typed);
  return config_items(review_->accepted, subcommand->entry->name, subcommand->flags);
}

// CLI11 passes over a default file that it cannot open, and does not say why another one failed.
void CommandLine::require_settings_read() const {
  if (review_) {
    return;
  }
  const bool named = config_->count() > 0;
  const std::string path = named ? config_->results().front() : kDefaultSettingsFile;
  if (!read_file(path) && (named || errno != ENOENT)) {
    throw Error("cannot read the settings file {}: {}", path, errno_text());
  }
}

// Gives what follows "--" to the command's positional argument.
void CommandLine::take_rest(const Subcommand& subcommand, std::optional<Words> rest) {
  const std::vector<Flag>& flags = subcommand.flags.all();
  const auto flag = std::ranges::find_if(flags, &Flag::is_positional);
  const bool has_one = flag != flags.end();
  const std::size_t before = has_one ? subcommand.app->count(flag->shown.name) : 0;
  const Words after = rest.value_or(Words{});
  if (has_one && flag->takes == Flag::Takes::rest) {
    if (before > 0 || (rest && after.empty())) {
      throw Error("a command goes after --, as in hugeward {} -- {}", subcommand.entry->name,
                  flag->shown.form);
    }
  } else if (before + after.size() > (has_one ? 1U : 0U)) {
    throw Error("\"{}\" was not expected; see hugeward {} --help", after.back(),
                subcommand.entry->name);
  }
  for (const std::string& word : after) {
    parse_typed_value(*flag, word);
  }
}

}  // namespace

std::unique_ptr<Command> parse_command_line(const std::vector<CommandEntry>& commands,
                                            const std::vector<std::string>& arguments) {
  auto command = CommandLine(commands).parse(arguments.empty() ? std::vector<std::string>{"--help"}
                                                               : arguments);
  if (command) {
    command->reparse = [=] { return parse_command_line(commands, arguments); };
  }
  return command;
}

}  // namespace hugeward
