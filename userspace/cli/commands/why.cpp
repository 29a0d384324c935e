#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "agent/report_socket.hpp"
#include "cli/commands/commands.hpp"
#include "cli/flags/common.hpp"
#include "cli/flags/duration.hpp"
#include "cli/flags/values.hpp"
#include "history/history.hpp"
#include "report/json/json.hpp"
#include "report/text/why.hpp"
#include "report/time.hpp"

namespace hugeward {
namespace {

WallTime parse_since(const std::string& text) {
  const WallTime now = WallTime::clock::now();
  if (const auto time = parse_given_time(text, now)) {
    return *time;
  }
  try {
    return now - parse_duration(text);
  } catch (const Error&) {
    throw Error(R"("{}" is neither a time, such as "2027-01-02 17:45", nor an age up to 365d)",
                text);
  }
}

class WhyCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.toggle("--json", "Print JSON", json_);
    flags.parsed({"--pid", "812", "Only this process, by its pid on the host"},
                 [this](const std::string& value) { suspect_.pid = parse_pid(value); });
    flags.text({"--workload", "ovs-vswitchd.service",
                "Only this workload, by any name that hugeward prints"},
               suspect_.workload);
    flags.text({"--pod", "telco/upf-0", "Only this pod, with or without its namespace"},
               suspect_.pod);
    flags.parsed(
        {"--since", "2h", "Only what is this recent, or not older than a time such as 17:45"},
        [this](const std::string& value) { suspect_.since = parse_since(value); });
    declare_runtime_dir_flag(flags, runtime_dir_);
    declare_state_dir_flag(flags, state_dir_);
  }

  Exit run() override {
    AgentReport report = from_agent_or_disk();
    const HistoryReport history =
        history_of(suspect_, std::move(report.history), report.status.workloads);
    print_result(json_ ? json_document(json_of(history))
                       : why_text(history, suspect_, Style::of_stdout()));
    return history.traced && history.name_is_known.value_or(true) ? Exit::fine
                                                                  : Exit::could_not_tell;
  }

 private:
  AgentReport from_agent_or_disk() const {
    std::string problem = fmt::format("no agent is running at {}", runtime_dir_);
    try {
      if (auto report = ask_agent(runtime_dir_)) {
        return std::move(*report);
      }
    } catch (const OnlyForRoot& error) {
      throw Error("{}; the agent's web page shows the history at /why", error.what());
    } catch (const Error& error) {
      problem = error.what();
    }
    std::optional<HistoryReport> stored = stored_history(state_dir_);
    if (!stored) {
      throw Error(
          "{}, and no history is stored in {}; start hugeward run, or repeat the failure under "
          "hugeward trace -- COMMAND",
          problem, state_dir_);
    }
    spdlog::warn("{}", problem);
    return {.history = std::move(*stored)};
  }

  bool json_ = false;
  Suspect suspect_;
  std::string runtime_dir_;
  std::string state_dir_;
};

}  // namespace

std::unique_ptr<Command> make_why() { return std::make_unique<WhyCommand>(); }

}  // namespace hugeward
