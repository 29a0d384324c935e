#include <algorithm>

#include "agent/agent.hpp"
#include "cli/commands/commands.hpp"
#include "cli/flags/common.hpp"
#include "cli/flags/duration.hpp"
#include "cli/flags/enforce.hpp"
#include "cli/flags/log.hpp"
#include "cli/flags/observe.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

constexpr const char* kDefaultListenAddress = "localhost:12048";

class RunCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.section("Metrics");
    flags.parsed({"--web.listen-address", kDefaultListenAddress,
                  "Where to serve; :12048 means every interface. Repeatable"},
                 [this](const std::string& value) {
                   options_.listen_addresses.push_back(ListenAddress::parse(value));
                 });
    flags.parsed({"--web.telemetry-path", options_.telemetry_path, "The URL path of the metrics"},
                 [this](const std::string& value) { set_telemetry_path(value); });
    flags.text({"--web.config.file", "web.yml", "TLS settings, in the exporter toolkit's format"},
               options_.web_config_file);
    declare_max_workloads_flag(flags, options_.max_workloads);
    flags.section("Findings");
    flags.parsed(
        {"--orphan-age", "1m", "How long a file or segment goes unused before it is an orphan"},
        [this](const std::string& value) {
          options_.observe.orphan_age =
              std::max<Clock::duration>(parse_duration(value), std::chrono::seconds(1));
        });
    declare_enforce_flags(flags, options_.enforce);
    declare_observe_flags(flags, options_.observe);
    declare_runtime_dir_flag(flags, options_.runtime_dir);
    declare_log_flags(flags, options_.log);
  }

  Exit run() override {
    run_agent(options(), [this] { return dynamic_cast<RunCommand&>(*reparse()).options(); });
    return Exit::fine;
  }

 private:
  void set_telemetry_path(const std::string& path) {
    if (!path.starts_with('/') || path.find_first_of("?#% ") != std::string::npos ||
        printable(path) != path) {
      throw Error("\"{}\" is not a plain path that starts with a slash", path);
    }
    if (path == "/healthz") {
      throw Error("that is the health endpoint");
    }
    options_.telemetry_path = path;
  }

  AgentOptions options() const {
    check_enforce_flags(options_.enforce);
    AgentOptions options = options_;
    options.observe.guard = options.enforce.has(Part::guard);
    if (options.listen_addresses.empty()) {
      options.listen_addresses = {ListenAddress::parse(kDefaultListenAddress)};
    }
    return options;
  }

  AgentOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_run() { return std::make_unique<RunCommand>(); }

}  // namespace hugeward
