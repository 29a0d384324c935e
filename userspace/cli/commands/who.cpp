#include "report/json/who.hpp"

#include <spdlog/spdlog.h>

#include "agent/report_socket.hpp"
#include "cli/commands/commands.hpp"
#include "cli/flags/common.hpp"
#include "cli/flags/log.hpp"
#include "cli/flags/observe.hpp"
#include "model/spelling.hpp"
#include "model/text.hpp"
#include "report/suspect.hpp"
#include "report/text/who.hpp"
#include "who/keepers.hpp"
#include "who/takers.hpp"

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
    declare_runtime_dir_flag(flags, runtime_dir_);
    declare_log_flags(flags, log_);
  }

  Exit run() override {
    start_logging(log_);
    KeeperList list = keepers();
    if (std::ranges::contains(list.keepers, KeeperKind::unknown, &Keeper::kind)) {
      ask_for_takers(list.keepers);
    }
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

  void ask_for_takers(std::vector<Keeper>& keepers) const {
    try {
      if (const auto report = ask_agent(runtime_dir_)) {
        name_takers(keepers, report->status.workloads);
      }
    } catch (const Error& error) {
      spdlog::warn("cannot ask the agent who took the pinned pages: {}", error.what());
    }
  }

  bool json_ = false;
  std::string workload_;
  std::string runtime_dir_;
  ObserveOptions observe_;
  LogOptions log_;
};

}  // namespace

std::unique_ptr<Command> make_who() { return std::make_unique<WhoCommand>(); }

}  // namespace hugeward
