#include "serve/http/connection.hpp"

#include <sys/socket.h>

#include <fmt/format.h>
#include <boost/asio/post.hpp>

#include <array>
#include <ctime>
#include <thread>

#include "text/strings.hpp"

namespace husk::serve::http {
namespace {

namespace asio = boost::asio;
using Socket = asio::posix::stream_descriptor;

constexpr int hung_up = 499;
constexpr Size most_ahead = MiB(1);  // Of pieces that wait for the client, and of requests that wait for us.

std::string date_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(),
          std::strftime(text.data(), text.size(), "%a, %d %b %Y %T GMT", gmtime_r(&now, &parts))};
}

}  // namespace

class Connection::Call final : public Exchange, public std::enable_shared_from_this<Call> {
 public:
  explicit Call(Connection& connection)
      : shared_(connection.shared_), connection_(connection.weak_from_this()) {
    ++shared_.unfinished;
  }

  void send(std::string piece, std::string_view type) override {
    while (unsent > most_ahead.bytes && !cancel.cancelled())
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    unsent += piece.size();
    post([piece = std::move(piece), type](Call& call) {
      call.queued += piece.size();
      if (const auto connection = call.client()) connection->send_piece(piece, type);
    });
  }

  void finish(Response response) override {
    post([response = std::move(response)](Call& call) mutable { call.conclude(std::move(response)); });
  }

  /// As finish(), on the server's thread.
  void conclude(Response response) {
    const auto connection = client();
    shared_.held -= held;
    --shared_.unfinished;
    shared_.handler->account(*this, connection ? response.status : hung_up, process::Clock::now() - began_);
    if (connection) connection->answer(std::move(response));
  }

  std::uint64_t held = 0;
  std::atomic<std::uint64_t> unsent = 0;
  std::uint64_t queued = 0;  ///< The part of `unsent` that has reached the server's thread.

 private:
  [[nodiscard]] std::shared_ptr<Connection> client() const {
    const auto connection = connection_.lock();
    return connection && connection->phase_ != Phase::closed ? connection : nullptr;
  }

  void post(std::function<void(Call&)> step) {
    asio::post(shared_.io, [self = shared_from_this(), step = std::move(step)] { step(*self); });
  }

  Shared& shared_;
  std::weak_ptr<Connection> connection_;
  process::Deadline began_ = process::Clock::now();
};

Connection::Connection(Shared& shared, process::Descriptor socket)
    : shared_(shared), socket_(shared.io, socket.get()), timer_(shared.io) {
  socket.release();
}

void Connection::start() {
  shared_.connections.insert(shared_from_this());
  allow(shared_.limits.idle);
  await_input();
  if (shared_.connections.size() <= shared_.limits.max_connections) return;
  call_ = std::make_shared<Call>(*this);
  refuse({429, fmt::format("the server has its limit of {} connections", shared_.limits.max_connections)});
}

void Connection::close() {
  const auto self = shared_from_this();
  const Phase last = std::exchange(phase_, Phase::closed);
  if (last == Phase::closed) return;
  cancel();
  if (last == Phase::head || last == Phase::body) call_->conclude({});
  call_.reset();
  shared_.held -= output_.size();
  socket_.close();
  timer_.cancel();
  shared_.connections.erase(self);
}

void Connection::cancel() const {
  if (call_) call_->cancel.cancel();
}

void Connection::await_input() {
  socket_.async_wait(Socket::wait_read, [this, self = shared_from_this()](boost::system::error_code error) {
    if (phase_ == Phase::closed) return;
    if (error || !process::read_some(socket_.native_handle(), input_)) return close();
    if (phase_ == Phase::lingering || !keep_alive_) input_.clear();
    advance();
    if (input_.size() > most_ahead.bytes) close();
    if (phase_ != Phase::closed) await_input();
  });
}

void Connection::advance() {
  if (phase_ == Phase::idle) {
    // Some clients end a body with a line break that they don't count.
    input_.erase(0, input_.find_first_not_of("\r\n"));
    if (input_.empty()) return;
    phase_ = Phase::head;
    parser_ = Parser::for_request();
    call_ = std::make_shared<Call>(*this);
    allow(shared_.limits.patience);
  }
  try {
    if (phase_ == Phase::head && parser_->take(input_)) admit();
    if (phase_ != Phase::body) return;
    parser_->take(input_);
    count_body();
    if (!parser_->done()) return;
    call_->body = std::move(std::exchange(parser_, {})->body);
    input_.shrink_to_fit();
    keep_alive_ = call_->head.keep_alive;
    phase_ = Phase::working;
    timer_.cancel();
    shared_.handler->handle(call_);
  } catch (const Refusal& refusal) {
    refuse(refusal);
  }
}

void Connection::admit() {
  call_->head = std::move(parser_->head);
  shared_.handler->screen(*call_);
  count_body();
  phase_ = Phase::body;
  allow(shared_.limits.patience);
  if (call_->head.knows_chunks && text::lower(call_->head.field("expect")) == "100-continue")
    queue("HTTP/1.1 100 Continue\r\n\r\n");
}

void Connection::count_body() {
  const Limits& limits = shared_.limits;
  const std::size_t size = parser_->body.size();
  if (call_->head.length.value_or(size) > limits.max_body.bytes)
    throw Refusal(413, "the body is over the limit of " + to_string(limits.max_body));
  const std::size_t more = size - std::exchange(call_->held, size);
  shared_.held += more;
  if (more == 0) return;
  if (shared_.held > limits.max_held.bytes)
    throw Refusal(429,
                  fmt::format("the server holds its limit of {} for requests", to_string(limits.max_held)));
  earn(more, limits.patience);
}

void Connection::refuse(const Refusal& refusal) {
  // With part of a request unread, the start of the next one can't be found.
  if (phase_ != Phase::working && !(parser_ && parser_->done() && call_->head.keep_alive))
    keep_alive_ = false;
  parser_.reset();
  phase_ = Phase::working;
  std::shared_ptr(call_)->conclude(shared_.handler->word(*call_, refusal));
}

std::string Connection::head_of(const Response& response, bool in_pieces) const {
  std::string head =
      fmt::format("HTTP/1.1 {} {}\r\nDate: {}\r\n", response.status, phrase_for(response.status), date_now());
  if (response.status != 204) {
    head += fmt::format("Content-Type: {}\r\nX-Content-Type-Options: nosniff\r\n", response.type);
    if (!in_pieces) head += fmt::format("Content-Length: {}\r\n", response.body.size());
  }
  if (in_pieces && call_->head.knows_chunks) head += "Transfer-Encoding: chunked\r\n";
  for (const auto& [name, value] : response.fields) head += fmt::format("{}: {}\r\n", name, value);
  return head + (keep_alive_ ? "\r\n" : "Connection: close\r\n\r\n");
}

void Connection::send_piece(std::string_view piece, std::string_view type) {
  std::string bytes = std::exchange(in_pieces_, true) ? "" : head_of({.type = std::string(type)}, true);
  const bool chunked = call_->head.knows_chunks;
  if (!piece.empty()) bytes += chunked ? fmt::format("{:x}\r\n{}\r\n", piece.size(), piece) : piece;
  if (chunked && phase_ == Phase::answering) bytes += "0\r\n\r\n";
  queue(std::move(bytes));
}

void Connection::answer(Response response) {
  phase_ = Phase::answering;
  keep_alive_ = keep_alive_ && !shared_.draining;
  if (in_pieces_) return send_piece(response.body, response.type);
  std::string head = head_of(response, false);
  queue(call_->head.method == "HEAD" ? std::move(head) : std::move(response.body.insert(0, head)));
}

void Connection::queue(std::string bytes) {
  shared_.held += bytes.size();
  output_ = output_.empty() ? std::move(bytes) : std::move(output_) + bytes;
  if (awaits_room_) return;
  if (phase_ != Phase::body) allow(3 * shared_.limits.patience);
  flush();
}

void Connection::flush() {
  const auto count = process::send_some(socket_.native_handle(), std::string_view(output_).substr(sent_));
  if (!count) return close();
  sent_ += *count;
  awaits_room_ = sent_ < output_.size();
  if (awaits_room_) {
    earn(*count, 3 * shared_.limits.patience);
    socket_.async_wait(Socket::wait_write,
                       [this, self = shared_from_this()](boost::system::error_code error) {
                         if (phase_ != Phase::closed) error ? close() : flush();
                       });
    return;
  }
  shared_.held -= std::exchange(sent_, 0);
  std::string().swap(output_);
  call_->unsent -= std::exchange(call_->queued, 0);
  if (phase_ == Phase::working) timer_.cancel();
  if (phase_ == Phase::answering) next_request();
}

void Connection::next_request() {
  call_.reset();
  in_pieces_ = false;
  phase_ = keep_alive_ ? Phase::idle : Phase::lingering;
  allow(keep_alive_ ? shared_.limits.idle : shared_.limits.patience);
  // A close with input unread resets the connection, and a client that is still sending loses the answer.
  if (!keep_alive_) shutdown(socket_.native_handle(), SHUT_WR);
  if (keep_alive_ && !input_.empty())
    asio::post(shared_.io, [self = shared_from_this()] { self->advance(); });
}

void Connection::allow(Seconds span) {
  timer_.expires_at(process::after(span));
  timer_.async_wait([this, self = shared_from_this()](boost::system::error_code cancelled) {
    // A wait that had ended already can't be cancelled.
    if (!cancelled && process::passed(timer_.expiry())) run_out();
  });
}

void Connection::earn(std::size_t bytes, Seconds most) {
  const Seconds earned(static_cast<double>(bytes) / static_cast<double>(shared_.limits.least_rate.bytes));
  allow(std::min<Seconds>(timer_.expiry() - process::Clock::now() + earned, most));
}

void Connection::run_out() {
  if (phase_ == Phase::head || phase_ == Phase::body) {
    refuse({408, fmt::format("the request came too slowly: its headers have {:g} s, and its body has to keep "
                             "up {} a second",
                             shared_.limits.patience.count(), to_string(shared_.limits.least_rate))});
  } else if (phase_ != Phase::working || awaits_room_) {
    close();
  }
}

}  // namespace husk::serve::http
