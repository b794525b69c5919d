// An HTTP/1.1 server on one thread, with Boost.Asio. It knows no route, and waits for no work.
#pragma once

#include <husk/cancel.hpp>
#include <husk/units.hpp>

#include <memory>

#include "serve/http/address.hpp"
#include "serve/http/message.hpp"

namespace husk::serve::http {

struct Limits {
  Size max_body = MiB(128);
  Size max_held = MiB(512);  ///< All bodies that aren't answered, and all answers that aren't sent.
  std::size_t max_connections = 8192;
  /// For a whole head, and for a pause in a body. A pause in reading an answer may be three times as long.
  Seconds patience = std::chrono::seconds(10);
  Size least_rate = KiB(16);  ///< Each second, for a body or an answer.
  Seconds idle = std::chrono::seconds(75);
  Seconds drain = std::chrono::seconds(60);
};

/// One request and its answer. Once it is handed over, it may be used from one other thread.
class Exchange {
 public:
  virtual ~Exchange() = default;

  /// Sends a piece of an answer with the status 200. It waits while the client is far behind, so it isn't for
  /// the server's own thread.
  virtual void send(std::string piece, std::string_view type) = 0;
  /// Has to be called once. After send(), only the body counts, as the last piece.
  virtual void finish(Response response) = 0;

  Head head;
  std::string body;
  CancelToken cancel;  ///< The client has hung up, or the server can't wait any longer.

  // For the handler to note, and to find in Handler::account().
  std::string_view route;
  std::string outcome;
};

/// Called on the server's thread.
class Handler {
 public:
  virtual ~Handler() = default;

  /// Sees the head before the body is read. Throws Refusal.
  virtual void screen(Exchange& exchange) = 0;
  /// Throws Refusal, or sees to it that the exchange is finished.
  virtual void handle(const std::shared_ptr<Exchange>& exchange) = 0;
  virtual Response word(const Exchange& exchange, const Refusal& refusal) = 0;
  /// Once for each request. The status is 499 where the client has hung up.
  virtual void account(const Exchange& exchange, int status, Seconds took) = 0;
  /// A signal has asked the server to end.
  virtual void drain() = 0;
};

class Server {
 public:
  Server(const Listener& listener, const Limits& limits);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// From here on, SIGTERM and SIGINT are kept for run().
  void catch_signals();

  /// Serves until a signal has come and all requests are answered. At a second signal, or after
  /// Limits::drain, those that are left are cancelled.
  void run(Handler& handler);

  /// For the server's thread.
  [[nodiscard]] std::size_t connections() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace husk::serve::http
