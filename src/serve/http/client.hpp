#pragma once

#include <husk/units.hpp>

#include "serve/http/address.hpp"
#include "serve/http/parser.hpp"

namespace husk::serve::http {

/// Requests to one server, one after another. Only connecting blocks, so one loop can drive several clients.
/// All calls throw std::runtime_error with the cause.
class Client {
 public:
  Client(Address address, Fields fields, Seconds patience)
      : address_(std::move(address)), fields_(std::move(fields)), patience_(patience) {}

  /// Connects if need be, and begins a request.
  void send(std::string_view method, std::string_view target, std::string body = {});

  [[nodiscard]] bool under_way() const { return answer_ && !answer_->done(); }
  /// What to wait for before step(). It is empty unless a request is under way.
  [[nodiscard]] pollfd awaited() const;
  /// Sends and reads what it can. The server has to show within the patience that it is there.
  void step();

  /// The latest answer, as far as it has come.
  [[nodiscard]] Parser& answer() const { return *answer_; }

 private:
  Address address_;
  Fields fields_;
  Seconds patience_;
  process::Descriptor socket_;
  std::string output_;
  std::size_t sent_ = 0;
  std::string input_;
  std::unique_ptr<Parser> answer_;
  process::Deadline last_sign_;
  bool heard_ = false;
};

}  // namespace husk::serve::http
