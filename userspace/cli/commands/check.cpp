#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands/commands.hpp"
#include "cli/commands/status_source.hpp"
#include "cli/flags/choice.hpp"
#include "report/json/json.hpp"
#include "report/text/findings.hpp"

namespace hugeward {
namespace {

std::string check_json(const StatusReport& status) {
  const Json all = json_of(status);
  Json json;
  for (const char* key : {"findings", "recent_failures", "recent_failures_omitted", "from_agent"}) {
    json[key] = all.at(key);
  }
  return json_document(json);
}

class CheckCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.toggle("--json", "Print JSON", json_);
    flags.parsed(
        {"--fail-on", "critical", "The least severity that exits 1: critical or warning"},
        choice(fail_on_, {{"critical", Severity::critical}, {"warning", Severity::warning}}));
    source_.declare(flags);
  }

  Exit run() override {
    const StatusReport status = source_.read(*this);
    print_result(json_ ? check_json(status) : check_text(status, Style::of_stdout()));
    const auto fails = [&](const FindingReport& finding) { return finding.severity >= fail_on_; };
    return std::ranges::any_of(status.findings, fails) ? Exit::problem : Exit::fine;
  }

 private:
  StatusSource source_;
  bool json_ = false;
  Severity fail_on_ = Severity::critical;
};

}  // namespace

std::unique_ptr<Command> make_check() { return std::make_unique<CheckCommand>(); }

}  // namespace hugeward
