#include "agent/agent.hpp"

#include <spdlog/spdlog.h>
#include <sys/epoll.h>

#include <csignal>

#include "agent/footprint.hpp"
#include "agent/history.hpp"
#include "agent/http_server.hpp"
#include "agent/journal.hpp"
#include "agent/pacer.hpp"
#include "agent/report_socket.hpp"
#include "agent/service_manager.hpp"
#include "agent/signals.hpp"
#include "diagnose/findings.hpp"
#include "enforce/enforcer.hpp"
#include "model/version.hpp"
#include "report/json/json.hpp"
#include "report/metrics/gzip.hpp"
#include "report/metrics/metrics.hpp"
#include "report/page/status_page.hpp"

namespace hugeward {
namespace {

constexpr std::size_t kWorkloadsOnPage = 20;
// The wait for a snapshot while pages are held, which a new promise may need.
constexpr auto kHoldingPace = std::chrono::milliseconds(10);
constexpr auto kRetry = std::chrono::seconds(5);

void refuse_what_needs_restart(const AgentOptions& now, const AgentOptions& next) {
  for (const auto& [flag, same] :
       {std::pair{"web.listen-address", now.listen_addresses == next.listen_addresses},
        std::pair{"runtime-dir", now.runtime_dir == next.runtime_dir},
        std::pair{"orphan-age", now.observe.orphan_age == next.observe.orphan_age},
        std::pair{"a path.* setting", now.observe.paths == next.observe.paths},
        std::pair{"disable-probe", now.observe.disabled_probes == next.observe.disabled_probes}}) {
    if (!same) {
      throw Error("to change {} takes a restart", flag);
    }
  }
}

class Agent {
 public:
  Agent(AgentOptions options, std::function<AgentOptions()> reread);

  void run();

 private:
  std::vector<std::string> listen();
  void open_socket();
  void take_signals();
  void reload();

  const Snapshot& refresh();
  void look_again();
  void act(Snapshot& snapshot);

  HttpResponse answer(const HttpRequest& request);
  std::string document();

  AgentOptions options_;
  std::function<AgentOptions()> reread_;
  Signals signals_{SIGTERM, SIGINT, SIGHUP};
  EpollLoop loop_;
  ServiceManager service_manager_;
  HttpServer http_;
  std::optional<ReportSocket> socket_;
  std::string socket_problem_;
  std::optional<Observer> observer_;
  std::optional<Enforcer> enforcer_;

  bool stopping_ = false;
  Pacer pacer_;
  bool awaits_wake_ = false;
  Instant snapshot_due_;
  std::string snapshot_problem_;

  std::vector<Finding> findings_;
  History history_;
  Journal journal_;
};

Agent::Agent(AgentOptions options, std::function<AgentOptions()> reread)
    : options_(std::move(options)),
      reread_(std::move(reread)),
      http_(loop_, TlsSource(options_.web_config_file),
            [this](const HttpRequest& request) { return answer(request); }) {
  // What can be refused comes first, so that a start that fails has attached nothing.
  const std::vector<std::string> urls = listen();
  open_socket();
  loop_.watch(signals_.fd(), EPOLLIN, [this] { take_signals(); });
  enforcer_.emplace(options_.enforce, options_.observe.paths, options_.runtime_dir);
  loop_.watch(enforcer_->wake_fd(), EPOLLIN, [this] {
    enforcer_->react();
    snapshot_due_ = std::min(snapshot_due_, enforcer_->next_due());
  });
  observer_.emplace(options_.observe, Watch::continuous);
  spdlog::info("hugeward {} is serving {}", version(), fmt::join(urls, " and "));
  refresh();
}

std::vector<std::string> Agent::listen() {
  std::vector<std::string> urls;
  for (ListenAddress address : options_.listen_addresses) {
    for (Fd& socket : listen_on(address)) {
      http_.listen(std::move(socket));
    }
    urls.push_back(fmt::format("{}://{}{}", http_.uses_tls() ? "https" : "http",
                               address.to_string(), options_.telemetry_path));
  }
  return urls;
}

// Metrics matter more than `why`, so a full /run only degrades the agent until there is room.
void Agent::open_socket() {
  try {
    socket_.emplace(loop_, options_.runtime_dir, [this] { return document(); });
  } catch (const Error& error) {
    if (!observer_ && dynamic_cast<const AnotherAgent*>(&error) != nullptr) {
      throw;
    }
    socket_problem_ = error.what();
  }
}

void Agent::run() {
  shed_start_up_memory();
  service_manager_.ready();
  while (!stopping_) {
    loop_.wait(std::min({snapshot_due_, http_.next_due(), service_manager_.next_due()}));
    http_.run();
    if (Clock::now() >= snapshot_due_) {
      look_again();
    }
    service_manager_.feed_watchdog();
  }
  service_manager_.stopping();
  spdlog::info("stopping");
}

void Agent::take_signals() {
  while (const std::optional<int> signal = signals_.take()) {
    if (*signal == SIGHUP) {
      reload();
    } else {
      stopping_ = true;
    }
  }
}

void Agent::reload() {
  service_manager_.reloading();
  std::string problem;
  try {
    AgentOptions next = reread_();
    refuse_what_needs_restart(options_, next);
    TlsSource tls(next.web_config_file);
    if (tls.enabled() != http_.uses_tls()) {
      throw Error("to turn TLS on or off takes a restart");
    }
    enforcer_->set_options(next.enforce);
    observer_->set_guard(next.observe.guard);
    observer_->set_reservations(next.observe.reservations);
    http_.set_tls(std::move(tls));
    start_logging(next.log, WhenBlocked::drop);
    options_ = std::move(next);
    spdlog::info("reloaded the settings");
  } catch (const std::exception& error) {
    problem = fmt::format("not reloaded, and nothing has changed: {}", error.what());
    spdlog::error("{}", problem);
  }
  look_again();
  trim_heap();  // loading other probes takes several times the memory that the agent keeps
  service_manager_.ready(problem);
}

// Every snapshot takes this path, whoever asked for it: observe, act, diagnose, remember.
const Snapshot& Agent::refresh() {
  try {
    Snapshot& snapshot = observer_->snapshot();
    act(snapshot);
    findings_ = diagnose(snapshot);
    journal_.record(history_.record(snapshot, findings_), findings_, snapshot.time);
    snapshot_problem_.clear();
    pacer_.note_snapshot(snapshot.time);
    snapshot_due_ = std::min({observer_->next_due(), journal_.next_due(), enforcer_->next_due()});
    if (!std::exchange(awaits_wake_, true)) {
      loop_.watch(observer_->wake_fd(), EPOLLIN | EPOLLONESHOT, [this] {
        awaits_wake_ = false;
        const Instant now = Clock::now();
        snapshot_due_ =
            std::min(snapshot_due_, enforcer_->holds() ? now + kHoldingPace : pacer_.answer(now));
      });
    }
    return snapshot;
  } catch (const std::exception& error) {
    if (std::exchange(snapshot_problem_, error.what()) != error.what()) {
      spdlog::error("cannot take a snapshot: {}", error.what());
    }
    snapshot_due_ = Clock::now() + kRetry;
    throw;
  }
}

void Agent::look_again() {
  if (socket_ && socket_->unreachable()) {
    socket_.reset();
  }
  try {
    refresh();
  } catch (const std::exception& error) {
    spdlog::debug("trying again shortly: {}", error.what());
  }
}

// What the agent does about a snapshot. What it fails to do goes into the snapshot, to be
// diagnosed.
void Agent::act(Snapshot& snapshot) {
  enforcer_->act(snapshot, observer_->probes());
  if (!socket_) {
    open_socket();
  }
  if (!socket_) {
    snapshot.gaps.push_back({"the agent's socket", socket_problem_,
                             "hugeward why, and the agent's view in status and check",
                             "make that directory writable, or choose another --runtime-dir"});
  }
}

HttpResponse Agent::answer(const HttpRequest& request) {
  if (request.path == options_.telemetry_path) {
    const Snapshot& snapshot = refresh();
    const std::string text =
        metrics_text(snapshot, findings_, enforcer_->enforcement(), options_.max_workloads);
    return {.body = request.accepts_gzip ? gzip(text) : text,
            .content_type = "text/plain; version=0.0.4; charset=utf-8",
            .gzipped = request.accepts_gzip};
  }
  if (request.path == "/healthz") {
    if (!snapshot_problem_.empty()) {
      refresh();
    }
    return {.body = "ok\n"};
  }
  if (request.path == "/") {
    const Snapshot& snapshot = refresh();
    return {.body = status_page(status_of(snapshot, findings_, kWorkloadsOnPage),
                                options_.telemetry_path),
            .content_type = "text/html; charset=utf-8"};
  }
  return {.status = 404,
          .body = fmt::format("not found; metrics are at {}\n", options_.telemetry_path)};
}

// Empty if there is no snapshot to be had.
std::string Agent::document() {
  try {
    const Snapshot& snapshot = refresh();
    AgentReport report{status_of(snapshot, findings_, options_.max_workloads), history_.report()};
    report.status.from_agent = true;
    return serialize(report);
  } catch (const std::exception&) {
    return "";
  }
}

}  // namespace

void run_agent(const AgentOptions& options, const std::function<AgentOptions()>& reread) {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  start_logging(options.log, WhenBlocked::drop);
  Agent(options, reread).run();
}

}  // namespace hugeward
