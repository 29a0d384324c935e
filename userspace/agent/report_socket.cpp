#include "agent/report_socket.hpp"

#include <malloc.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <filesystem>

#include "report/json/json.hpp"

namespace hugeward {
namespace {

constexpr std::size_t kMostReaders = 8;
constexpr timeval kPatience{.tv_sec = 5};

std::string socket_path(const std::string& runtime_dir) { return runtime_dir + "/agent.sock"; }

class UnixAddress {
 public:
  explicit UnixAddress(std::string_view path) {
    if (path.size() >= sizeof address_.sun_path) {
      throw Error("{} is too long for a socket", path);
    }
    path.copy(std::data(address_.sun_path), path.size());
  }

  const sockaddr* get() const {
    return reinterpret_cast<const sockaddr*>(&address_);  // NOLINT(*-reinterpret-cast)
  }
  socklen_t length() const { return sizeof address_; }

 private:
  sockaddr_un address_{.sun_family = AF_UNIX};
};

// Leaves the reason for a failure in errno.
Fd connect_to(const std::string& path) {
  const UnixAddress address(path);
  Fd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!fd) {
    return fd;
  }
  setsockopt(fd.get(), SOL_SOCKET, SO_RCVTIMEO, &kPatience, sizeof kPatience);
  setsockopt(fd.get(), SOL_SOCKET, SO_SNDTIMEO, &kPatience, sizeof kPatience);
  return connect(fd.get(), address.get(), address.length()) == 0 ? std::move(fd) : Fd();
}

Fd open_unix_listener(const std::string& runtime_dir) {
  const std::string path = socket_path(runtime_dir);
  if (connect_to(path) || errno == EAGAIN) {
    throw AnotherAgent(
        "another agent is running at {}; stop it, or give each its own --runtime-dir", path);
  }
  if (mkdir(runtime_dir.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    throw Error("cannot make {}: {}", runtime_dir, errno_text());
  }
  if (std::error_code ignored; std::filesystem::is_socket(path, ignored)) {
    unlink(path.c_str());  // left by an agent that was killed
  }
  const UnixAddress address(path);
  Fd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  // Linux gives the file the mode of the socket, so it is never open to others.
  if (!fd || fchmod(fd.get(), S_IRUSR | S_IWUSR) != 0 ||
      bind(fd.get(), address.get(), address.length()) != 0 || listen(fd.get(), SOMAXCONN) != 0) {
    throw Error("cannot make {}: {}", path, errno_text());
  }
  return fd;
}

std::string read_to_end(const Fd& socket) {
  std::string text;
  std::array<char, 16 << 10> buffer{};
  while (const ssize_t length = read(socket.get(), buffer.data(), buffer.size())) {
    if (length > 0) {
      text.append(buffer.data(), length);
    } else if (errno == EAGAIN) {
      throw Error("it has said nothing for {} seconds", kPatience.tv_sec);
    } else if (errno != EINTR) {
      throw Error("{}", errno_text());
    }
  }
  if (text.empty()) {
    throw Error("it hung up; its log may say why");
  }
  return text;
}

}  // namespace

ReportSocket::ReportSocket(EventLoop& loop, const std::string& runtime_dir,
                           std::function<std::string()> document)
    : loop_(&loop),
      path_(socket_path(runtime_dir)),
      document_(std::move(document)),
      listener_(loop, open_unix_listener(runtime_dir), [this](Fd fd) { serve(std::move(fd)); }) {}

ReportSocket::~ReportSocket() { unlink(path_.c_str()); }

void ReportSocket::serve(Fd socket) {
  if (readers_.size() == kMostReaders) {
    drop(readers_.begin());
  }
  send_more(readers_.insert(readers_.end(), {std::move(socket), document_()}));
}

void ReportSocket::send_more(std::list<Reader>::iterator reader) {
  std::string& unsent = reader->unsent;
  const ssize_t sent = send(reader->socket.get(), unsent.data(), unsent.size(), MSG_NOSIGNAL);
  if (sent == std::ssize(unsent) || (sent < 0 && errno != EAGAIN)) {
    drop(reader);
    return;
  }
  unsent.erase(0, std::max<ssize_t>(sent, 0));
  if (!reader->writable) {
    reader->writable =
        loop_->on_io(reader->socket.get(), EPOLLOUT, [this, reader] { send_more(reader); });
  }
}

void ReportSocket::drop(std::list<Reader>::iterator reader) {
  readers_.erase(reader);
  malloc_trim(0);  // making the document took several times its size
}

std::optional<AgentReport> ask_agent(const std::string& runtime_dir) {
  const std::string path = socket_path(runtime_dir);
  try {
    if (const Fd socket = connect_to(path)) {
      return parse_agent_report(read_to_end(socket));
    }
    if (errno == ENOENT || errno == ENOTDIR || errno == ECONNREFUSED) {
      return std::nullopt;
    }
    if (errno != EACCES) {
      throw Error("{}", errno_text());
    }
  } catch (const Error& error) {
    throw Error("cannot ask the agent at {}: {}", path, error.what());
  }
  throw OnlyForRoot("cannot ask the agent at {}: only root may", path);
}

bool has_left_socket(const std::string& runtime_dir) {
  std::error_code ignored;
  return std::filesystem::is_socket(socket_path(runtime_dir), ignored);
}

}  // namespace hugeward
