#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hugeward {

// How a flag shows in --help. `name` has its dashes; without them it is a positional argument.
struct FlagHelp {
  std::string name;
  std::string form;  // a right value, such as "hugepages-2Mi=512Mi"; errors repeat it
  std::string help;
};

// A heading in --help.
struct FlagSection {
  std::string heading = "Options";
  // False for flags without which a command still gives an answer worth having.
  bool essential = true;
};

struct Flag {
  enum class Takes : std::uint8_t { value, nothing, rest };
  // Stores one value in the command, or throws Error to refuse it.
  using Parser = std::function<void(const std::string&)>;

  FlagHelp shown;
  FlagSection section;
  Takes takes = Takes::value;
  Parser parse;

  bool is_positional() const { return !shown.name.starts_with("--"); }
};

// A command's flags. The command line and the settings file both fill them in.
class Flags {
 public:
  using Parser = Flag::Parser;

  // Applies to the flags that are declared after it.
  void section(std::string heading, bool essential = true) {
    section_ = {std::move(heading), essential};
  }

  void toggle(const std::string& name, const std::string& help, bool& value);
  void text(const FlagHelp& flag, std::string& value);
  // The parser is called for each occurrence of the flag, in order.
  void parsed(const FlagHelp& flag, Parser parser);
  // Everything after "--". Its name has no dashes.
  void rest(const FlagHelp& flag, std::vector<std::string>& arguments);

  const std::vector<Flag>& all() const { return flags_; }
  // By its name in the settings file, which has no dashes. Null if there is none.
  const Flag* find_setting(std::string_view name) const;

 private:
  std::vector<Flag> flags_;
  FlagSection section_;
};

}  // namespace hugeward
