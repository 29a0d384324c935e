#include <nlohmann/json.hpp>

#include "agent/report_socket.hpp"
#include "cli/commands/commands.hpp"
#include "cli/flags/common.hpp"
#include "cli/flags/values.hpp"
#include "report/json/json.hpp"
#include "report/text/why.hpp"

namespace hugeward {
namespace {

class WhyCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.toggle("--json", "Print JSON", json_);
    flags.parsed({"--pid", "812", "Only this process, by its pid on the host"},
                 [this](const std::string& value) { suspect_.pid = parse_pid(value); });
    flags.text({"--pod", "telco/upf-0", "Only this pod, with or without its namespace"},
               suspect_.pod);
    declare_runtime_dir_flag(flags, runtime_dir_);
  }

  Exit run() override {
    std::optional<AgentReport> report = ask_agent(runtime_dir_);
    if (!report) {
      throw Error(
          "no agent is running at {}, and only an agent remembers failures; start hugeward run, or "
          "repeat the failure under hugeward trace -- COMMAND",
          runtime_dir_);
    }
    const HistoryReport history = history_of(suspect_, std::move(report->history));
    print_result(json_ ? json_document(json_of(history))
                       : why_text(history, suspect_, Style::of_stdout()));
    return history.traced ? Exit::fine : Exit::could_not_tell;
  }

 private:
  bool json_ = false;
  Suspect suspect_;
  std::string runtime_dir_;
};

}  // namespace

std::unique_ptr<Command> make_why() { return std::make_unique<WhyCommand>(); }

}  // namespace hugeward
