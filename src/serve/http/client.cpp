#include "serve/http/client.hpp"

#include <fmt/format.h>

namespace husk::serve::http {

void Client::send(std::string_view method, std::string_view target, std::string body) {
  // A server closes a connection that has been idle for long, and may do so while a request is on its way.
  const bool fresh =
      answer_ && answer_->head.keep_alive && !process::passed(last_sign_ + std::chrono::seconds(2));
  if (!fresh) socket_ = connect_to(address_, patience_);
  // The interim answer is the sign that a server is there. The body doesn't wait for it.
  std::string head =
      fmt::format("{} {} HTTP/1.1\r\nHost: {}\r\nContent-Length: {}\r\nExpect: 100-continue\r\n", method,
                  target, address_.authority(), body.size());
  for (const auto& [name, value] : fields_) head += fmt::format("{}: {}\r\n", name, value);
  output_ = std::move(body.insert(0, head + "\r\n"));
  input_.clear();
  answer_ = Parser::for_response();
  last_sign_ = process::Clock::now();
  heard_ = false;
  // A failure shows when the answer is read.
  sent_ = process::send_some(socket_.get(), output_).value_or(output_.size());
}

pollfd Client::awaited() const {
  const short events = sent_ < output_.size() ? POLLIN | POLLOUT : POLLIN;
  return {under_way() ? socket_.get() : -1, events, 0};
}

void Client::step() {
  if (!under_way()) return;
  if (sent_ < output_.size()) {
    // A server that has stopped reading may have said why.
    const std::string_view rest = std::string_view(output_).substr(sent_);
    sent_ += process::send_some(socket_.get(), rest).value_or(rest.size());
  }
  const std::size_t before = input_.size();
  if (!process::read_some(socket_.get(), input_)) throw std::runtime_error("it hung up");
  if (input_.size() > before) {
    heard_ = true;
    last_sign_ = process::Clock::now();
  }
  if (!heard_ && process::Clock::now() - last_sign_ > patience_)
    throw std::runtime_error(fmt::format("it said nothing in {:g} s", patience_.count()));
  while (!answer_->done() && answer_->take(input_)) {
    if (answer_->done() && answer_->head.status < 200) answer_ = Parser::for_response();
  }
}

}  // namespace husk::serve::http
