#include "serve/http/server.hpp"

#include "serve/http/connection.hpp"
// Asio's headers come after those.
#include <boost/asio/signal_set.hpp>

#include <algorithm>
#include <cerrno>
#include <csignal>

namespace husk::serve::http {

class Server::State {
 public:
  State(const Listener& listener, const Limits& limits)
      : shared{limits}, listener_(listener), door_(shared.io, listener.get()) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { door_.release(); }

  void await_clients() {
    door_.async_wait(decltype(door_)::wait_read, [this](boost::system::error_code) {
      while (process::Descriptor socket = listener_.accept())
        std::make_shared<Connection>(shared, std::move(socket))->start();
      if (errno == EAGAIN) return await_clients();
      // With no descriptor to spare, the client stays at the door, and waiting for it would spin.
      pause_.expires_after(std::chrono::milliseconds(50));
      pause_.async_wait([this](boost::system::error_code) { await_clients(); });
    });
  }

  void await_signal() {
    signals.async_wait([this](boost::system::error_code, int) {
      if (std::exchange(shared.draining, true)) {
        patience_ends_ = std::min(patience_ends_, process::Clock::now());
        return;
      }
      shared.handler->drain();
      patience_ends_ = process::after(shared.limits.drain);
      await_signal();
      drain();
    });
  }

  Shared shared;
  boost::asio::signal_set signals{shared.io};

 private:
  void drain() {
    const auto connections = shared.connections;
    const bool done = shared.unfinished == 0 && std::ranges::none_of(connections, &Connection::busy);
    for (const auto& connection : connections) {
      if (process::passed(patience_ends_)) connection->cancel();
      if (done || process::passed(patience_ends_ + std::chrono::seconds(5))) connection->close();
    }
    if (done) return shared.io.stop();
    tick_.expires_after(std::chrono::milliseconds(20));
    tick_.async_wait([this](boost::system::error_code) { drain(); });
  }

  const Listener& listener_;
  boost::asio::posix::stream_descriptor door_;
  boost::asio::steady_timer pause_{shared.io};
  boost::asio::steady_timer tick_{shared.io};
  process::Deadline patience_ends_;
};

Server::Server(const Listener& listener, const Limits& limits)
    : state_(std::make_unique<State>(listener, limits)) {}

Server::~Server() = default;

void Server::catch_signals() {
  for (const int number : {SIGTERM, SIGINT}) state_->signals.add(number);
}

void Server::run(Handler& handler) {
  state_->shared.handler = &handler;
  state_->await_clients();
  state_->await_signal();
  state_->shared.io.run();
}

std::size_t Server::connections() const {
  return state_->shared.connections.size();
}

}  // namespace husk::serve::http
