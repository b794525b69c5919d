// For server.cpp alone: with Asio in it, this header is slow to compile.
#pragma once

#include <utility>  // Boost 1.74 lacks it.

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>

#include <set>

#include "serve/http/parser.hpp"
#include "serve/http/server.hpp"

namespace husk::serve::http {

class Connection;

/// What a server's connections have in common. Only `io` is for other threads.
struct Shared {
  Limits limits;
  Handler* handler = nullptr;
  std::uint64_t held = 0;
  std::size_t unfinished = 0;  ///< Exchanges, also those whose client has gone.
  bool draining = false;
  boost::asio::io_context io{1};
  std::set<std::shared_ptr<Connection>> connections{};
};

/// One client's requests, one after another. It always waits for input, so as to notice a hang-up.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Shared& shared, process::Descriptor socket);

  void start();
  void close();
  /// Ends the work on its request, which is still answered.
  void cancel() const;
  /// Whether a request is on its way in, or its answer on the way out.
  [[nodiscard]] bool busy() const { return phase_ >= Phase::body && phase_ <= Phase::answering; }

 private:
  class Call;
  enum class Phase { idle, head, body, working, answering, lingering, closed };

  void await_input();
  void advance();
  void admit();
  void count_body();
  void refuse(const Refusal& refusal);

  [[nodiscard]] std::string head_of(const Response& response, bool in_pieces) const;
  void send_piece(std::string_view piece, std::string_view type);
  void answer(Response response);
  void queue(std::string bytes);
  void flush();
  void next_request();

  void allow(Seconds span);
  void earn(std::size_t bytes, Seconds most);
  void run_out();

  Shared& shared_;
  boost::asio::posix::stream_descriptor socket_;
  boost::asio::steady_timer timer_;
  Phase phase_ = Phase::idle;
  std::unique_ptr<Parser> parser_;
  std::shared_ptr<Call> call_;
  std::string input_;
  std::string output_;
  std::size_t sent_ = 0;
  bool awaits_room_ = false;
  bool in_pieces_ = false;  ///< The head of an answer has gone out, with no length.
  bool keep_alive_ = true;
};

}  // namespace husk::serve::http
