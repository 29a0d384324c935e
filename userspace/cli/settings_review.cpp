#include "cli/settings_review.hpp"

#include <memory>
#include <string_view>

#include "model/error.hpp"

namespace hugeward {
namespace {

// The flags of commands that will never run. Values are tried on these, so that half of a bad list
// cannot stay behind in the command that does run.
class TrialFlags {
 public:
  void add(const CommandEntry& entry) { commands_.emplace_back(entry.make())->declare(flags_); }

  const Flag* find(std::string_view name) const { return flags_.find_setting(name); }

  std::vector<std::string_view> names() const {
    std::vector<std::string_view> names;
    for (const Flag& flag : flags_.all()) {
      if (!flag.is_positional()) {
        names.push_back(std::string_view(flag.shown.name).substr(2));
      }
    }
    return names;
  }

 private:
  std::vector<std::unique_ptr<Command>> commands_;
  Flags flags_;
};

// `used` is the flag that the line would have set, if the command had any use for it.
bool is_stopped(StoppedBy rule, const SettingsLine& line, const Flag* used) {
  if (rule == StoppedBy::any_bad_line && !line.malformed.empty()) {
    return true;
  }
  return used != nullptr && (used->section.essential || rule != StoppedBy::essential_flags);
}

}  // namespace

SettingsReview review_settings(const std::string& path, std::istream& input,
                               const std::vector<CommandEntry>& commands,
                               const CommandEntry& chosen, const std::set<std::string>& typed) {
  TrialFlags own;
  own.add(chosen);
  TrialFlags all;
  for (const CommandEntry& entry : commands) {
    all.add(entry);
  }
  SettingsReview review{read_settings_file(path, input, all.names())};
  for (const SettingsLine& line : review.file.lines) {
    const Flag* flag = own.find(line.name);
    const Flag* used = typed.contains("--" + line.name) ? nullptr : flag;
    if (const auto mistake =
            review.file.apply(line, flag != nullptr ? flag : all.find(line.name))) {
      if (is_stopped(chosen.stopped_by, line, used)) {
        throw Error("{}", *mistake);
      }
      review.warnings.push_back(*mistake);
    } else if (used != nullptr) {
      review.accepted.push_back(line);
    }
  }
  return review;
}

}  // namespace hugeward
