#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>
#include <string_view>

#include "agent/event_loop.hpp"
#include "agent/listener.hpp"
#include "agent/tls_source.hpp"

struct MHD_Daemon;      // NOLINT(readability-identifier-naming)
struct MHD_Connection;  // NOLINT(readability-identifier-naming)

namespace hugeward {

struct HttpRequest {
  std::string_view path;
  bool accepts_gzip = false;
};

struct HttpResponse {
  unsigned status = 200;
  std::string body;
  const char* content_type = "text/plain; charset=utf-8";
  bool gzipped = false;
};

// Whether an Accept-Encoding header allows gzip.
bool allows_gzip(std::string_view header);

// libmicrohttpd inside the event loop, for GET and HEAD. No number of slow or idle clients keeps
// another out: a new one takes the place of the one that has waited longest.
class HttpServer {
 public:
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  HttpServer(EpollLoop& loop, TlsSource tls, Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer(HttpServer&&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  HttpServer& operator=(HttpServer&&) = delete;
  ~HttpServer();

  void listen(Fd socket);

  bool uses_tls() const { return tls_.enabled(); }
  // It must be enabled if the present one is, and only then.
  void set_tls(TlsSource tls) { tls_ = std::move(tls); }

  // Call `run` after each turn of the loop, and sleep no longer than until `next_due`.
  void run();
  Instant next_due() const { return due_; }

 private:
  struct Callbacks;
  struct Client {
    MHD_Connection* connection = nullptr;
    std::shared_ptr<const Tls> tls;
    std::list<Client>* queue = nullptr;
    std::list<Client>::iterator self;
  };

  void adopt(Fd socket);
  static void move_to_back(Client& client, std::list<Client>& queue);
  void make_room();

  EpollLoop* loop_;
  TlsSource tls_;
  Handler handler_;
  // Apart, so that connections which never ask for anything cannot push Prometheus's out.
  std::list<Client> waiting_;
  std::list<Client> served_;
  std::list<Client> closing_;
  MHD_Daemon* daemon_ = nullptr;
  int epoll_fd_ = -1;
  std::list<Listener> listeners_;
  Instant due_ = kNever;
};

}  // namespace hugeward
