#include "report/json/who.hpp"
#include "cli/commands/commands.hpp"
#include "cli/flags/log.hpp"
#include "cli/flags/observe.hpp"
#include "report/text/who.hpp"
#include "who/keepers.hpp"

namespace hugeward {
namespace {

class WhoCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.toggle("--json", "Print JSON", json_);
    declare_observe_flags(flags, observe_);
    declare_log_flags(flags, log_);
  }

  Exit run() override {
    start_logging(log_);
    const KeeperList list = keepers();
    print_result(json_ ? who_json(list) : who_text(list, Style::of_stdout()));
    return Exit::fine;
  }

 private:
  KeeperList keepers() const {
    try {
      return list_keepers(observe_);
    } catch (const Error& error) {
      throw Error(
          "cannot look for keepers, which takes root and BPF: {}; hugeward status shows the pages "
          "by cgroup without them",
          error.what());
    }
  }

  bool json_ = false;
  ObserveOptions observe_;
  LogOptions log_;
};

}  // namespace

std::unique_ptr<Command> make_who() { return std::make_unique<WhoCommand>(); }

}  // namespace hugeward
