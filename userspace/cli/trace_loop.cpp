#include "cli/trace_loop.hpp"

#include <poll.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstdio>

#include "agent/signals.hpp"
#include "cli/traced_command.hpp"
#include "diagnose/explain.hpp"
#include "model/error.hpp"
#include "observe/tracer.hpp"
#include "report/json/trace.hpp"
#include "report/text/trace.hpp"

namespace hugeward {
namespace {

// How long a command that got the same Ctrl-C, or a reader that does not read, is waited for.
constexpr std::chrono::seconds kTraceGrace{1};

class TraceLoop {
 public:
  explicit TraceLoop(const TraceOptions& options)
      : options_(options), tracer_(options.observe, options.filter, options.buffer) {}

  Exit run() {
    end_ = options_.duration ? Clock::now() + *options_.duration : Instant::max();
    // Scripts wait for this line.
    std::fputs(options_.duration || !options_.command.empty()
                   ? "Tracing hugepages.\n"
                   : "Tracing hugepages; Ctrl-C ends it.\n",
               stderr);
    print(options_.json ? "" : trace_heading(style_));
    if (!options_.command.empty()) {
      tracer_.follow([&] { command_.emplace(options_.command, options_.json); });
    }
    while (!reader_gone_ && Clock::now() < end_) {
      wait_for({tracer_.wake_fd(), POLLIN});
      print_events();
    }
    tracer_.stop();
    while (!reader_gone_ && print_events()) {
    }
    const TraceSummary summary = tracer_.summary();
    print(options_.json ? trace_json(summary) : trace_summary_text(summary, style_));
    if (command_ && !command_->ended()) {
      std::fputs("The command, or something that it started, still runs.\n", stderr);
    }
    return command_ ? static_cast<Exit>(command_->status().value_or(0)) : Exit::fine;
  }

 private:
  // True if `wanted` is ready. It returns within a second, and minds signals and the reader.
  bool wait_for(pollfd wanted) {
    const auto pause = std::clamp<Clock::duration>(end_ - Clock::now(), {}, kTraceGrace);
    const bool writing = wanted.fd == STDOUT_FILENO;
    std::array<pollfd, 3> waiting{{wanted, {signals_.fd(), POLLIN}, {STDOUT_FILENO, 0}}};
    ::poll(
        waiting.data(), waiting.size(),
        static_cast<int>(
            std::chrono::ceil<std::chrono::milliseconds>(writing ? kTraceGrace : pause).count()));
    reader_gone_ = reader_gone_ || waiting[2].revents != 0;
    if (waiting[1].revents != 0) {
      take_signals();
    }
    return waiting[0].revents != 0;
  }

  void take_signals() {
    while (const auto signal = signals_.take()) {
      if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP) {
        interrupted_ = true;
        end_ = std::min(end_, Clock::now() + (command_ ? kTraceGrace : Clock::duration{}));
      }
    }
    if (command_ && command_->ended()) {
      end_ = Clock::now();
    }
  }

  // In pieces that a pipe takes at once, so that a reader that has stalled cannot block Ctrl-C.
  void print(std::string_view text) {
    Instant progress = Clock::now();
    while (!text.empty() && !reader_gone_) {
      if (!wait_for({STDOUT_FILENO, POLLOUT})) {
        reader_gone_ = reader_gone_ || (interrupted_ && Clock::now() > progress + kTraceGrace);
        continue;
      }
      // Whole lines, since a command or another trace may write to the same place.
      const std::size_t lines = text.substr(0, PIPE_BUF).rfind('\n') + 1;
      const auto written =
          ::write(STDOUT_FILENO, text.data(),
                  lines > 0 ? lines : std::min<std::size_t>(text.size(), PIPE_BUF));
      if (written < 0 && errno != EPIPE && errno != EAGAIN && errno != EINTR) {
        throw Error("cannot write to standard output: {}", errno_text());
      }
      reader_gone_ = reader_gone_ || (written < 0 && errno == EPIPE);
      text.remove_prefix(std::max<ssize_t>(written, 0));
      progress = Clock::now();
    }
  }

  std::string line_of(const PageEvent& event) const {
    return options_.json ? trace_json(event) : trace_line(event, style_);
  }

  std::string line_of(const Failure& failure) {
    const std::string message = explain(failure, tracer_.surroundings(failure));
    return options_.json ? trace_json(failure, message) : trace_line(failure, message, style_);
  }

  // False if there were none.
  bool print_events() {
    std::string text;
    for (const TraceEvent& event : tracer_.drain()) {
      text += std::visit([this](const auto& each) { return this->line_of(each); }, event);
    }
    if (const std::int64_t lost = tracer_.events_lost() - lost_shown_; lost > 0) {
      text += options_.json ? trace_lost_json(lost) : trace_lost_line(lost, style_);
      lost_shown_ += lost;
    }
    print(text);
    return !text.empty();
  }

  const TraceOptions& options_;
  Signals signals_{SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGPIPE};
  Style style_ = Style::of_stdout();
  Tracer tracer_;
  std::optional<TracedCommand> command_;
  Instant end_;
  std::int64_t lost_shown_ = 0;
  bool interrupted_ = false;
  bool reader_gone_ = false;
};

}  // namespace

Exit run_trace(const TraceOptions& options) { return TraceLoop(options).run(); }

}  // namespace hugeward
