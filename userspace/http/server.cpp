#include "http/server.hpp"

#include <microhttpd.h>
#include <strings.h>
#include <sys/socket.h>

#include <algorithm>

#include "http/tls.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace hugeward {
namespace {

constexpr std::size_t kMostWaiting = 64;    // clients that have sent no request yet
constexpr std::size_t kMostServed = 32;     // clients that have sent one
constexpr unsigned kMostConnections = 256;  // this includes those that are closing
constexpr unsigned kIdleSeconds = 150;      // outlasts the longest useful scrape interval
constexpr std::size_t kBytesForRequest = 16 << 10;

void hang_up(MHD_Connection* connection) {
  shutdown(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
           SHUT_RDWR);
}

gnutls_session_t session_of(MHD_Connection* connection) {
  return static_cast<gnutls_session_t>(
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session);
}

Passwords::Answer authenticate(MHD_Connection* connection, const HttpRules::Users& users,
                               Passwords& passwords) {
  if (users.empty()) {
    return Passwords::Answer::right;
  }
  using Text = std::unique_ptr<char, decltype(&MHD_free)>;
  char* given = nullptr;
  const Text user(MHD_basic_auth_get_username_password(connection, &given), MHD_free);
  const Text password(given, MHD_free);
  return user && password ? passwords.check(users, user.get(), password.get())
                          : Passwords::Answer::wrong;
}

MHD_Result send_response(MHD_Connection* connection, HttpResponse response,
                         const HttpRules& rules) {
  auto body = std::make_unique<std::string>(std::move(response.body));
  MHD_Response* reply = MHD_create_response_from_buffer_with_free_callback_cls(
      body->size(), body->data(),
      [](void* text) { std::default_delete<std::string>()(static_cast<std::string*>(text)); },
      body.get());
  if (reply == nullptr) {
    return MHD_NO;
  }
  std::ignore = body.release();
  MHD_add_response_header(reply, "Content-Type", response.content_type);
  for (const auto& [name, value] : rules.headers) {
    MHD_add_response_header(reply, name.c_str(), value.c_str());
  }
  if (response.status == MHD_HTTP_UNAUTHORIZED) {
    MHD_add_response_header(reply, "WWW-Authenticate", "Basic realm=\"hugeward\"");
  }
  if (response.gzipped) {
    MHD_add_response_header(reply, "Content-Encoding", "gzip");
  }
  if (response.status == MHD_HTTP_METHOD_NOT_ALLOWED) {
    MHD_add_response_header(reply, "Allow", "GET, HEAD");
  }
  const MHD_Result result = MHD_queue_response(connection, response.status, reply);
  MHD_destroy_response(reply);
  return result;
}

// libmicrohttpd does not start without a source of certificates. This one is never asked, because
// each session gets its certificates from Tls, which lets them be replaced while the server runs.
int no_certificate() { return -1; }

}  // namespace

bool allows_gzip(std::string_view header) {
  return std::ranges::any_of(split(header, ','), [](std::string_view coding) {
    const auto parts = split(coding, ';');
    const bool refused =
        parts.size() > 1 && parts[1].find_first_of("123456789") == std::string_view::npos;
    return strcasecmp(std::string(trim(parts[0])).c_str(), "gzip") == 0 && !refused;
  });
}

struct HttpServer::Callbacks {
  static void on_connection(void* self, MHD_Connection* connection, void** context,
                            MHD_ConnectionNotificationCode change) {
    auto& server = *static_cast<HttpServer*>(self);
    if (change == MHD_CONNECTION_NOTIFY_CLOSED) {
      // The library has yet to end the session, so the client's Tls lives until after `run`.
      auto& client = *static_cast<Client*>(*context);
      move_to_back(client, server.closing_);
      client.connection = nullptr;
      return;
    }
    server.web_.refresh();
    Client& client = server.waiting_.emplace_back(
        Client{.connection = connection, .tls = server.web_.tls(), .queue = &server.waiting_});
    client.self = std::prev(server.waiting_.end());
    *context = &client;
    if (client.tls && !client.tls->apply(session_of(connection))) {
      hang_up(connection);
    }
  }

  // Called with the headers, then with each piece of a body, then once more for the answer.
  static MHD_Result on_request(void* self, MHD_Connection* connection, const char* path,
                               const char* method, const char* /*version*/, const char* /*body*/,
                               std::size_t* body_size, void** begun) {
    auto& server = *static_cast<HttpServer*>(self);
    if (method != std::string_view("GET") && method != std::string_view("HEAD")) {
      return send_response(connection, {MHD_HTTP_METHOD_NOT_ALLOWED, "only GET and HEAD\n"},
                           server.web_.rules());
    }
    if (std::exchange(*begun, self) == nullptr || std::exchange(*body_size, 0) > 0) {
      return MHD_YES;
    }
    const auto* info = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT);
    std::optional<HttpResponse> response;
    try {
      response = server.respond(*static_cast<Client*>(info->socket_context), path);
    } catch (const std::exception& error) {
      response = {MHD_HTTP_SERVICE_UNAVAILABLE, printable_line(error.what()) + '\n'};
    }
    if (!response) {
      MHD_suspend_connection(connection);
      server.suspended_.push_back(connection);
      return MHD_YES;
    }
    return send_response(connection, std::move(*response), server.web_.rules());
  }
};

HttpServer::HttpServer(EventLoop& loop, WebSource web, Handler handler)
    : loop_(&loop),
      web_(std::move(web)),
      handler_(std::move(handler)),
      passwords_(loop,
                 [this] {
                   resume_all();
                   run();
                 }),
      timeout_(loop, [this] { run(); }) {
  const unsigned flags = MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME |
                         (uses_tls() ? MHD_USE_TLS : 0);
  // clang-format off
  daemon_.reset(MHD_start_daemon(flags, 0, nullptr, nullptr, Callbacks::on_request, this,
      MHD_OPTION_NOTIFY_CONNECTION, Callbacks::on_connection, this,
      MHD_OPTION_CONNECTION_LIMIT, kMostConnections,
      MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds,
      MHD_OPTION_CONNECTION_MEMORY_LIMIT, kBytesForRequest,
      uses_tls() ? MHD_OPTION_HTTPS_CERT_CALLBACK : MHD_OPTION_END, no_certificate,
      MHD_OPTION_END));
  // clang-format on
  if (daemon_ == nullptr) {
    throw Error("cannot start the HTTP server: {}", errno_text());
  }
  activity_ = loop.on_readable(
      MHD_get_daemon_info(daemon_.get(), MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, [this] { run(); });
}

// The library aborts if it is stopped with a connection suspended.
HttpServer::~HttpServer() { resume_all(); }

void HttpServer::StopDaemon::operator()(MHD_Daemon* daemon) const { MHD_stop_daemon(daemon); }

void HttpServer::listen(Fd socket) {
  listeners_.emplace_back(*loop_, std::move(socket),
                          [this](Fd client) { adopt(std::move(client)); });
}

void HttpServer::adopt(Fd socket) {
  const sockaddr unused{.sa_family = AF_INET};
  MHD_add_connection(daemon_.get(), socket.release(), &unused, sizeof unused);
  run();
}

void HttpServer::move_to_back(Client& client, std::list<Client>& queue) {
  queue.splice(queue.end(), *std::exchange(client.queue, &queue), client.self);
}

std::optional<HttpResponse> HttpServer::respond(Client& client, const char* path) {
  MHD_Connection* connection = client.connection;
  if (client.tls && !client.tls->admits(session_of(connection))) {
    return HttpResponse{MHD_HTTP_FORBIDDEN, "your certificate has none of client_allowed_sans\n"};
  }
  web_.refresh();
  switch (authenticate(connection, web_.rules().users, passwords_)) {
    case Passwords::Answer::later:
      return std::nullopt;
    case Passwords::Answer::wrong:
      return HttpResponse{MHD_HTTP_UNAUTHORIZED, "this needs a user's name and password\n"};
    case Passwords::Answer::too_busy:
      return HttpResponse{MHD_HTTP_TOO_MANY_REQUESTS, "too many passwords wait to be checked\n"};
    case Passwords::Answer::right:
      break;
  }
  move_to_back(client, served_);
  const char* codings = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Accept-Encoding");
  const auto parameter = [connection](const char* name) -> std::string {
    const char* value = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
    return value != nullptr ? value : "";
  };
  return handler_({path, codings != nullptr && allows_gzip(codings), parameter});
}

void HttpServer::resume_all() {
  std::ranges::for_each(std::exchange(suspended_, {}), MHD_resume_connection);
}

void HttpServer::make_room() {
  for (const auto& [queue, most] :
       {std::pair{&waiting_, kMostWaiting}, std::pair{&served_, kMostServed}}) {
    while (queue->size() > most) {
      hang_up(queue->front().connection);
      move_to_back(queue->front(), closing_);
    }
  }
}

void HttpServer::run() {
  MHD_run(daemon_.get());
  closing_.remove_if([](const Client& client) { return client.connection == nullptr; });
  make_room();
  MHD_UNSIGNED_LONG_LONG milliseconds = 0;
  timeout_.set(MHD_get_timeout(daemon_.get(), &milliseconds) == MHD_YES
                   ? Clock::now() + std::chrono::milliseconds(milliseconds)
                   : kNever);
}

}  // namespace hugeward
