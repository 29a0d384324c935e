#include <array>
#include <csignal>
#include <nlohmann/json.hpp>

#include "cli/commands/commands.hpp"
#include "cli/commands/status_source.hpp"
#include "loop/event_loop.hpp"
#include "report/json/json.hpp"
#include "report/text/status.hpp"

namespace hugeward {
namespace {

constexpr std::chrono::seconds kTimeBetweenFrames{1};

class StatusCommand : public Command {
 public:
  void declare(Flags& flags) override {
    flags.toggle("--json", "Print JSON; with --watch, one object a line", json_);
    flags.toggle("--watch", "Keep it live, once a second, until Ctrl-C", watch_);
    source_.declare(flags);
  }

  Exit run() override {
    if (watch_) {
      watch();
    } else {
      const StatusReport status = source_.read(*this);
      print_result(json_ ? json_document(json_of(status))
                         : status_text(status, Style::of_stdout()));
    }
    return Exit::fine;
  }

 private:
  // Frames are drawn on the ordinary screen, so the last one stays and nothing needs restoring.
  void watch() {
    EventLoop loop;
    bool interrupted = false;
    const std::array signals{loop.on_signal(SIGINT, [&] { interrupted = true; }),
                             loop.on_signal(SIGTERM, [&] { interrupted = true; }),
                             loop.on_signal(SIGWINCH, [] {})};
    const bool redraws = !json_ && Style::of_stdout().is_terminal();
    do {
      const StatusReport status = source_.read(*this, Observation::continuous);
      const Style style = Style::of_stdout();
      if (redraws) {
        print_result(status_frame(status, style));
      } else {
        print_result(json_ ? json_line(json_of(status)) : status_text(status, style) + '\n');
      }
      loop.run_once(kTimeBetweenFrames);
    } while (!interrupted);
    print_result(redraws ? "\n" : "");
  }

  StatusSource source_;
  bool json_ = false;
  bool watch_ = false;
};

}  // namespace

std::unique_ptr<Command> make_status() { return std::make_unique<StatusCommand>(); }

}  // namespace hugeward
