// The protocol, with no I/O. It serves two eras at once: a request that names its revision in `_meta` is
// answered by itself, and the others by the revision that `initialize` settled.
#pragma once

#include <atomic>
#include <future>
#include <list>

#include "mcp/lines.hpp"
#include "mcp/tool.hpp"

namespace husk::mcp {

struct Tool {
  json::Value description{};  ///< From describe_tool().
  /// Called as each call arrives. Throws Error.
  std::function<Call(Arguments)> admit{};
  std::size_t max_calls = 1;  ///< Unanswered at one time. Further ones are refused.
  Size max_text = KiB(8);     ///< What the model gets of each output stream.
};

/// For one thread.
class Protocol {
 public:
  /// `wake` is called, on another thread, when take_output() may have more to give.
  Protocol(Tool tool, std::function<void()> wake) : tool_(std::move(tool)), wake_(std::move(wake)) {}
  Protocol(const Protocol&) = delete;
  Protocol& operator=(const Protocol&) = delete;
  ~Protocol() { stop(); }

  void accept(const Line& line);

  /// The lines that are ready to be sent.
  std::string take_output();

  /// Cancels the calls under way, and waits for them. Their answers can still be taken.
  void stop();

 private:
  struct Answer {
    json::Value id{};    ///< Null if it couldn't be read.
    std::string text{};  ///< The response. A call's thread owns it until `ready`.
    std::atomic<bool> ready = true;
    bool withdrawn = false;  ///< The client cancelled the request, and mustn't hear of it again.
    CancelToken cancel{};
    std::future<void> call{};  ///< Last, because its destructor waits for the thread.
  };

  /// The answers to one line.
  struct Reply {
    std::list<Answer> answers{};
    bool batch = false;
  };

  void accept_message(const json::Value& message, Reply& reply);
  void answer_request(const json::Value& message, Answer& answer);
  bool is_stateless(std::string_view method, const json::Value& params) const;
  json::Object initialize(const json::Value& params);
  void start_call(const json::Value& params, bool stateless, Answer& answer);
  void withdraw(const json::Value& notification);
  std::vector<Answer*> open_calls();

  const Tool tool_;
  const std::function<void()> wake_;
  std::string revision_;  ///< Empty until `initialize`.
  std::list<Reply> replies_;
};

}  // namespace husk::mcp
