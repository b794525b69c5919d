// Answers in JSON: whole, or as lines while a job runs.
#pragma once

#include <husk/error.hpp>
#include <husk/result.hpp>

#include <array>

#include "json/value.hpp"
#include "serve/http/server.hpp"

namespace husk::serve {

inline constexpr std::string_view lines_type = "application/x-ndjson";

http::Response json_answer(const json::Value& value, int status = 200);
http::Response refusal_answer(const http::Refusal& refusal);

/// The error with a request's keys, and the operator's flags, for its terms.
Error for_client(const Error& error, const Wording& flags);

/// What `work` returns, or the answer to what it throws. A failure of the sandbox is noted for the log.
http::Response answer_of(http::Exchange& exchange, const std::function<http::Response()>& work,
                         const Wording& flags);

/// Notes the outcome for the log. Throws a Refusal for a run that was cancelled, which has no result to give.
void note_outcome(http::Exchange& exchange, const Result& result);

/// A run's answer. Where the request accepts lines_type, its output goes ahead as it comes.
class Reply {
 public:
  explicit Reply(http::Exchange& exchange);

  [[nodiscard]] bool streams() const { return streams_; }

  /// Sets on_out and on_err, if it streams.
  template <class Callbacks>
  void listen_to(Callbacks& callbacks) {
    if (!streams_) return;
    callbacks.on_out = [this](std::string_view bytes) { output(0, bytes); };
    callbacks.on_err = [this](std::string_view bytes) { output(1, bytes); };
  }

  void send(const json::Value& line);
  http::Response finish(json::Object result);

 private:
  void output(std::size_t stream, std::string_view bytes);
  void pass_on(std::size_t stream, std::size_t count);

  http::Exchange& exchange_;
  bool streams_;
  std::array<std::string, 2> held_;  ///< The start of a character whose end hasn't come.
};

}  // namespace husk::serve
