#include "process/run.hpp"

#include <array>

namespace husk::process {
namespace {

class Feeder {
 public:
  explicit Feeder(const std::function<std::string()>& input) : input_(input) {}

  [[nodiscard]] bool is_midway() const { return !rest_.empty(); }

  void feed(Child& child) {
    if (rest_.empty() && input_) {
      piece_ = input_();
      rest_ = piece_;
    }
    const auto sent = rest_.empty() ? std::nullopt : send_some(child.in.get(), rest_);
    if (sent) {
      rest_.remove_prefix(*sent);
    } else {
      child.close_input();
    }
  }

 private:
  const std::function<std::string()>& input_;
  std::string piece_;
  std::string_view rest_;
};

void drain(Descriptor& stream, const std::function<void(std::string_view)>& callback, std::string& kept,
           std::size_t keep) {
  std::string piece;
  if (!read_some(stream.get(), piece)) stream.close();
  if (callback && !piece.empty()) callback(piece);
  kept.append(piece, 0, keep - kept.size());
}

}  // namespace

Finished finish(Child& child, const RunOptions& options) {
  const Deadline deadline = after(options.timeout);
  Finished finished;
  Feeder feeder(options.input);
  while ((child.out || child.err) && !passed(deadline) && !options.cancel.cancelled()) {
    const bool feeds = feeder.is_midway() || !options.has_input || options.has_input();
    std::array watched{pollfd{feeds ? child.in.get() : -1, POLLOUT, 0}, pollfd{child.out.get(), POLLIN, 0},
                       pollfd{child.err.get(), POLLIN, 0}};
    const bool deserted = child.deserted();
    wait_for(watched, next_check(deadline));
    if (deserted && watched[1].revents == 0 && watched[2].revents == 0) break;
    if (watched[0].revents != 0) feeder.feed(child);
    if (watched[1].revents != 0)
      drain(child.out, options.on_out, finished.out, options.on_out ? 0 : options.keep);
    if (watched[2].revents != 0) drain(child.err, options.on_err, finished.err, options.keep);
  }
  child.close_input();
  const bool cut_short = (child.out || child.err) && !child.deserted();
  while (!options.cancel.cancelled() && !child.wait(next_check(deadline)) && !passed(deadline)) {
  }
  finished.killed = options.cancel.cancelled() || cut_short || !child.wait(Clock::now());
  child.kill();
  finished.status = child.status();
  return finished;
}

Finished run(const Command& command, const RunOptions& options) {
  Child child(command);
  return finish(child, options);
}

std::function<std::string()> input_of(std::string bytes) {
  return [bytes = std::move(bytes)]() mutable { return std::exchange(bytes, {}); };
}

}  // namespace husk::process
