#include "log/log.hpp"

#include <poll.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <nlohmann/json.hpp>
#include <utility>

#include "model/text.hpp"
#include "report/json/json.hpp"
#include "report/time.hpp"

namespace hugeward {
namespace {

// With this bound, the fields always leave room for a message in a line of PIPE_BUF bytes.
constexpr std::size_t kLongestField = 320;

spdlog::level::level_enum spdlog_level(LogLevel level) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                               spdlog::level::err};
  return kLevels.at(std::to_underlying(level));
}

// logfmt quotes as JSON does.
std::string logfmt_value(const std::string& text) {
  return text.find_first_of(" =\"\\") == std::string::npos ? text
                                                           : std::string(trim(json_line(text)));
}

std::string log_line(LogFormat format, spdlog::level::level_enum level, std::string_view text,
                     const LogFields& fields) {
  constexpr std::array kLevels{"debug", "debug", "info", "warn", "error", "error"};
  const std::string message = printable_line(trim(text));
  if (format == LogFormat::plain) {
    return fmt::format("hugeward: {}\n", message);
  }
  const std::string time = rfc3339(WallTime::clock::now());
  Json json{{"ts", time}, {"level", kLevels.at(level)}, {"msg", message}};
  std::string logfmt =
      fmt::format("ts={} level={} msg={}", time, kLevels.at(level), trim(json_line(message)));
  for (const auto& [key, whole] : fields) {
    if (const std::string value = printable_line(whole.substr(0, kLongestField)); !value.empty()) {
      json[std::string(key)] = value;
      logfmt += fmt::format(" {}={}", key, logfmt_value(value));
    }
  }
  return format == LogFormat::json ? json_line(json) : logfmt + '\n';
}

class StderrSink : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  StderrSink(LogFormat format, WhenBlocked when_blocked)
      : format_(format), when_blocked_(when_blocked) {}

  void write_record(spdlog::level::level_enum level, std::string_view text,
                    const LogFields& fields) {
    if (dropped_ > 0 &&
        write_line(spdlog::level::warn,
                   fmt::format("{} log lines were dropped while stderr was blocked", dropped_),
                   {})) {
      dropped_ = 0;
    }
    if (!write_line(level, text, fields)) {
      ++dropped_;
    }
  }

 private:
  void sink_it_(const spdlog::details::log_msg& record) override {
    write_record(record.level, {record.payload.data(), record.payload.size()}, {});
  }
  void flush_() override {}

  // O_NONBLOCK would also affect every other process that shares this stderr. So we poll instead,
  // and write at most PIPE_BUF bytes, which a writable pipe takes without blocking.
  bool write_line(spdlog::level::level_enum level, std::string_view text,
                  const LogFields& fields) const {
    std::string line = log_line(format_, level, text, fields);
    if (when_blocked_ == WhenBlocked::drop) {
      while (line.size() > PIPE_BUF && !text.empty()) {
        text = text.substr(0, text.size() * 3 / 4);
        line = log_line(format_, level, std::string(text) + "...", fields);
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
  spdlog::default_logger()->sinks() = {std::make_shared<StderrSink>(options.format, when_blocked)};
  spdlog::set_level(spdlog_level(options.level));
}

void log_with_fields(LogLevel level, std::string_view message, const LogFields& fields) {
  if (spdlog::should_log(spdlog_level(level))) {
    dynamic_cast<StderrSink&>(*spdlog::default_logger()->sinks().at(0))
        .write_record(spdlog_level(level), message, fields);
  }
}

}  // namespace hugeward
