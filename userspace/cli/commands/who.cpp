#include "report/json/who.hpp"
#include "cli/commands/commands.hpp"
#include "cli/flags/log.hpp"
#include "cli/flags/observe.hpp"
#include "model/spelling.hpp"
#include "model/text.hpp"
#include "report/suspect.hpp"
#include "report/text/who.hpp"
#include "who/keepers.hpp"

namespace hugeward {
namespace {

void keep_only(const std::string& name, std::vector<Keeper>& keepers) {
  std::vector<std::string> labels;
  std::erase_if(keepers, [&](const Keeper& keeper) {
    const WorkloadNames names = keeper.workload ? names_of(*keeper.workload) : WorkloadNames{};
    labels.push_back(names.label);
    return !is_named(name, names, printable(keeper.cgroup));
  });
  if (keepers.empty()) {
    throw Error("no workload named \"{}\" keeps hugepages{}", name,
                nearest_hint(name, {labels.begin(), labels.end()}));
  }
}

class WhoCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.toggle("--json", "Print JSON", json_);
    flags.text({"--workload", "ovs-vswitchd.service",
                "Only this workload, by any name that hugeward prints"},
               workload_);
    declare_observe_flags(flags, observe_);
    declare_log_flags(flags, log_);
  }

  Exit run() override {
    start_logging(log_);
    KeeperList list = keepers();
    if (!workload_.empty()) {
      keep_only(workload_, list.keepers);
    }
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
  std::string workload_;
  ObserveOptions observe_;
  LogOptions log_;
};

}  // namespace

std::unique_ptr<Command> make_who() { return std::make_unique<WhoCommand>(); }

}  // namespace hugeward
