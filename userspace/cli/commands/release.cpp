#include "enforce/release.hpp"

#include "cli/commands/commands.hpp"
#include "cli/flags/common.hpp"
#include "cli/flags/duration.hpp"
#include "cli/flags/log.hpp"
#include "model/error.hpp"
#include "report/text/style.hpp"

namespace hugeward {
namespace {

constexpr std::chrono::hours kLongestGrace{1};

class ReleaseCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.parsed({"--grace", "30s", "For how long nothing is held afterwards"},
                 [this](const std::string& value) { set_grace(value); });
    flags.toggle("--limits", "Undo the limits of an agent that died instead", limits_);
    declare_path_flags(flags, paths_);
    declare_runtime_dir_flag(flags, runtime_dir_);
    declare_log_flags(flags, log_);
  }

  Exit run() override {
    start_logging(log_);
    if (limits_) {
      const std::int64_t count = release_limits(paths_, runtime_dir_);
      print_result(fmt::format("Undid {} limit{}.\n", count, count == 1 ? "" : "s"));
    } else {
      release_hold(paths_, runtime_dir_, grace_);
      print_result("No pages are held.\n");
    }
    return Exit::fine;
  }

 private:
  void set_grace(std::string_view value) {
    grace_ = parse_duration(value);
    if (grace_ > kLongestGrace) {
      throw Error("that is more than an hour");
    }
  }

  Clock::duration grace_ = std::chrono::seconds(30);
  bool limits_ = false;
  HostPaths paths_;
  std::string runtime_dir_;
  LogOptions log_;
};

}  // namespace

std::unique_ptr<Command> make_release() { return std::make_unique<ReleaseCommand>(); }

}  // namespace hugeward
