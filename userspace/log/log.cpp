#include "log/log.hpp"

#include <poll.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <nlohmann/json.hpp>

#include "model/text.hpp"
#include "report/json/json.hpp"
#include "report/time.hpp"

namespace hugeward {
namespace {

std::string log_line(LogFormat format, spdlog::level::level_enum level, std::string_view text) {
  constexpr std::array kLevels{"debug", "debug", "info", "warn", "error", "error"};
  const std::string message = printable_line(trim(text));
  const std::string time = rfc3339(WallTime::clock::now());
  switch (format) {
    case LogFormat::json:
      return json_line({{"ts", time}, {"level", kLevels.at(level)}, {"msg", message}});
    case LogFormat::logfmt:  // which quotes as JSON does
      return fmt::format("ts={} level={} msg={}", time, kLevels.at(level), json_line(message));
    default:
      return fmt::format("hugeward: {}\n", message);
  }
}

class StderrSink : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  StderrSink(LogFormat format, WhenBlocked when_blocked)
      : format_(format), when_blocked_(when_blocked) {}

 private:
  void sink_it_(const spdlog::details::log_msg& record) override {
    if (dropped_ > 0 &&
        write_line(spdlog::level::warn,
                   fmt::format("{} log lines were dropped while stderr was blocked", dropped_))) {
      dropped_ = 0;
    }
    if (!write_line(record.level, {record.payload.data(), record.payload.size()})) {
      ++dropped_;
    }
  }
  void flush_() override {}

  // O_NONBLOCK would also affect every other process that shares this stderr. So we poll instead,
  // and write at most PIPE_BUF bytes, which a writable pipe takes without blocking.
  bool write_line(spdlog::level::level_enum level, std::string_view text) const {
    std::string line = log_line(format_, level, text);
    if (when_blocked_ == WhenBlocked::drop) {
      while (line.size() > PIPE_BUF) {
        text = text.substr(0, text.size() * 3 / 4);
        line = log_line(format_, level, std::string(text) + "...");
      }
      pollfd target{.fd = STDERR_FILENO, .events = POLLOUT};
      if (poll(&target, 1, 0) != 1) {
        return false;
      }
    }
    return write(STDERR_FILENO, line.data(), line.size()) > 0;
  }

  LogFormat format_;
  WhenBlocked when_blocked_;
  std::int64_t dropped_ = 0;
};

}  // namespace

void start_logging(const LogOptions& options, WhenBlocked when_blocked) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                               spdlog::level::err};
  spdlog::default_logger()->sinks() = {std::make_shared<StderrSink>(options.format, when_blocked)};
  spdlog::set_level(kLevels.at(static_cast<std::size_t>(options.level)));
}

}  // namespace hugeward
