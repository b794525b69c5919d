#include "mcp/server.hpp"

#include <husk/detonate.hpp>

#include <array>
#include <climits>
#include <deque>

#include "mcp/protocol.hpp"
#include "mcp/runner.hpp"
#include "process/descriptor.hpp"

namespace husk::mcp {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_waiting_calls = 64;
constexpr Size max_unsent = MiB(16);

/// Answers on their way out. A client that has stopped reading can't keep the server from seeing a
/// cancellation or the end of its input.
class Outbox {
 public:
  explicit Outbox(int fd) : fd_(fd) {}

  void add(std::string bytes) {
    unsent_ += bytes.size();
    if (!bytes.empty()) pieces_.push_back(std::move(bytes));
  }

  [[nodiscard]] std::size_t unsent() const { return unsent_; }
  [[nodiscard]] pollfd watch() const { return {unsent_ > 0 ? fd_ : -1, POLLOUT, 0}; }

  /// For when poll() has found room, which promises no more than PIPE_BUF. False if the reader has gone.
  bool send_some() {
    const std::string_view piece = std::string_view(pieces_.front()).substr(sent_, PIPE_BUF);
    if (!process::write_all(fd_, piece)) return false;
    unsent_ -= piece.size();
    sent_ += piece.size();
    if (sent_ == pieces_.front().size()) {
      pieces_.pop_front();
      sent_ = 0;
    }
    return true;
  }

  /// Gives up on a reader that takes nothing for a second.
  void drain() {
    while (unsent_ > 0) {
      std::array watched{watch()};
      process::wait_for(watched, process::after(1s));
      if (watched[0].revents == 0 || !send_some()) return;
    }
  }

 private:
  int fd_;
  std::deque<std::string> pieces_;
  std::size_t sent_ = 0;  ///< Of the first piece.
  std::size_t unsent_ = 0;
};

bool converse(int input, Outbox& outbox, Tool tool, const CancelToken& cancel) {
  const process::Connection bell = process::connect_pair();
  Protocol protocol(std::move(tool), [&] { process::send_some(bell.ours.get(), "!"); });
  LineSplitter splitter;
  for (bool open = true; open && !cancel.cancelled();) {
    // Requests wait while too many answers do. poll() reports a hang-up all the same.
    const short interest = outbox.unsent() < max_unsent.bytes ? POLLIN : 0;
    std::array watched{pollfd{input, interest, 0}, pollfd{bell.theirs.get(), POLLIN, 0}, outbox.watch()};
    process::wait_for(watched, process::after(250ms));
    if (watched[2].revents != 0 && !outbox.send_some()) return false;
    if (std::string rings; watched[1].revents != 0) process::read_some(bell.theirs.get(), rings);
    if (std::string bytes; watched[0].revents != 0) {
      open = process::read_some(input, bytes);
      for (const Line& line : splitter.feed(bytes)) protocol.accept(line);
    }
    if (const auto last = open ? std::nullopt : splitter.finish()) protocol.accept(*last);
    outbox.add(protocol.take_output());
  }
  protocol.stop();
  outbox.add(protocol.take_output());
  return true;
}

}  // namespace

void check(const ServerOptions& options) {
  // A run that is cancelled beforehand is checked in full, and starts nothing.
  Options trial = options.each;
  trial.cancel = CancelToken();
  trial.cancel.cancel();
  detonate("", trial);
  SessionOptions{.idle_timeout = options.idle_timeout, .lifetime = options.lifetime}.check();
  if (options.max_text < Size(256) || options.max_text > MiB(1)) {
    throw Error(ErrorKind::invalid_input,
                "--max-text is " + to_string(options.max_text) + ": give from 256 B to 1 MiB");
  }
}

bool serve(int input, int output, const ServerOptions& options) {
  check(options);
  PoolOptions containers = PoolOptions::like(options.each);
  containers.size = options.jobs;
  containers.preload = options.preload;
  containers.observe = true;
  Pool pool(containers);
  Outbox outbox(output);
  Runner runner(pool, options);
  Tool tool{.description = describe_tool(options),
            .admit = std::bind_front(&Runner::admit, &runner),
            .max_calls = static_cast<std::size_t>(options.jobs) + max_waiting_calls,
            .max_text = options.max_text};
  const bool heard = converse(input, outbox, std::move(tool), options.each.cancel);
  if (heard) outbox.drain();
  runner.close();
  pool.close();
  return heard;
}

}  // namespace husk::mcp
