#include <filesystem>

#include "cli/commands/commands.hpp"
#include "cli/flags/log.hpp"
#include "cli/flags/observe.hpp"
#include "diagnose/findings.hpp"
#include "host/file.hpp"
#include "model/error.hpp"
#include "report/metrics/metrics.hpp"
#include "report/reports.hpp"
#include "report/text/style.hpp"

namespace hugeward {
namespace {

// The temporary file's name does not end in .prom, so the collector never reads half a file.
void replace_textfile(const std::string& path, std::string_view text) {
  std::error_code ignored;
  const auto present = std::filesystem::symlink_status(path, ignored);
  if (exists(present) && !is_regular_file(present)) {
    throw Error("will not replace {}, which is not a regular file", path);
  }
  constexpr mode_t kReadableByAll = 0644;
  replace_file(path, text, kReadableByAll);
}

class TextfileCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.text({"file", "hugeward.prom", "The file to replace; without it, standard output"},
               path_);
    declare_max_workloads_flag(flags, max_workloads_);
    declare_observe_flags(flags, options_);
    declare_log_flags(flags, log_);
  }

  Exit run() override {
    start_logging(log_);
    Observer observer(options_, Observation::once);
    const Snapshot snapshot = observer.snapshot();
    const std::string text = metrics_text(snapshot, diagnose(snapshot), {}, max_workloads_);
    if (path_.empty() || path_ == "-") {
      print_result(text);
    } else {
      replace_textfile(path_, text);
    }
    return Exit::fine;
  }

 private:
  std::string path_;
  std::size_t max_workloads_ = kDefaultMaxWorkloads;
  ObserveOptions options_;
  LogOptions log_;
};

}  // namespace

std::unique_ptr<Command> make_textfile() { return std::make_unique<TextfileCommand>(); }

}  // namespace hugeward
