#include "enforce/holder.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "enforce/holder_main.hpp"
#include "model/error.hpp"

namespace hugeward {
namespace {

// This is the agent's own binary, even after an upgrade has replaced or removed its file.
constexpr const char* kOwnBinary = "/proc/self/exe";

// The child inherits the agent's blocked signals, so a SIGHUP to both does not end the hold.
pid_t spawn_holder(const HoldSettings& settings, const Fd& socket) {
  std::vector<std::string> arguments = holder_arguments(settings);
  std::vector<char*> argv(arguments.size() + 1);
  std::ranges::transform(arguments, argv.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket.get(), STDIN_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  pid_t pid = 0;
  const int error = posix_spawn(&pid, kOwnBinary, &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw Error("cannot start {} from {}: {}", kHolderName, kOwnBinary, errno_text(error));
  }
  return pid;
}

class HolderProcess : public Holder {
 public:
  HolderProcess(const HoldSettings& settings, EventLoop& loop, OnReply on_reply) {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw Error("cannot make a socket pair: {}", errno_text());
    }
    socket_ = Fd(ends[0]);
    const Fd childs_end(ends[1]);
    replies_ = loop.on_readable(socket_.get(), [this, on_reply = std::move(on_reply)] {
      if (const auto reply = receive()) {
        on_reply(*reply);
      }
    });
    pid_ = spawn_holder(settings, childs_end);
  }

  ~HolderProcess() override {
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

  void order(const HoldTarget& target) override {
    ::send(socket_.get(), &target, sizeof(target), MSG_NOSIGNAL | MSG_DONTWAIT);
  }

  void dismiss() override { ::kill(pid_, SIGKILL); }

 private:
  std::optional<HolderReply> receive() const {
    HolderReply reply;
    const ssize_t length = ::recv(socket_.get(), &reply, sizeof(reply), MSG_DONTWAIT);
    // ECONNRESET says that it ended without reading an order. Its last reply comes after that.
    if (length < 0 && (errno == EAGAIN || errno == ECONNRESET)) {
      return std::nullopt;
    }
    return length > 0 ? reply : reply_for_silent_end();
  }

  HolderReply reply_for_silent_end() const {
    siginfo_t end{};
    ::waitid(P_PID, pid_, &end, WEXITED | WNOWAIT);
    if (end.si_code == CLD_KILLED && end.si_status == SIGKILL) {
      return HolderReply::ended(HolderReply::Kind::let_go, "its process was killed");
    }
    return HolderReply::ended(
        HolderReply::Kind::failed,
        fmt::format("{} ended with {} {}", kHolderName,
                    end.si_code == CLD_EXITED ? "status" : "signal", end.si_status));
  }

  Fd socket_;
  EventSource replies_;
  pid_t pid_ = 0;
};

}  // namespace

std::unique_ptr<Holder> start_holder_process(const HoldSettings& settings, EventLoop& loop,
                                             Holder::OnReply on_reply) {
  return std::make_unique<HolderProcess>(settings, loop, std::move(on_reply));
}

}  // namespace hugeward
