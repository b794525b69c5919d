#include "run/execution.hpp"

#include "process/descriptor.hpp"
#include "run/environment.hpp"
#include "run/failure.hpp"

namespace husk::run {
namespace {

using namespace std::chrono_literals;
using wire::Type;

// Each larger frame would cost the supervisor a memory mapping.
constexpr std::uint64_t input_piece = KiB(64).bytes;
constexpr Seconds stop_grace = 1s;
// One side keeps the time, and the other's deadline is this much later: the supervisor's for a caller that is
// frozen, or with a fair timeout the host's for a supervisor that is.
constexpr Seconds lag = 1s;

}  // namespace

bool Execution::run(const ContainerOptions& container) {
  // Stdin that the script hasn't read yet is held in its container.
  input_window_ = std::min(container.memory.bytes / 64, MiB(8).bytes);
  release(container.cpus);
  bool descriptor_ready = false;
  while (!done_ && !link_.ended() && !(give_up_ && give_up_->spent())) {
    send_input(descriptor_ready);
    const bool running = !stopping_ && !ending.exit;
    const int descriptor = wants_input() && unsent_input_.empty() ? task_.handles.input_fd.value_or(-1) : -1;
    descriptor_ready = link_.pump(process::next_check(running ? deadline_ : give_up_->end()), descriptor,
                                  !(running && task_.output.full()));
    while (!done_) {
      const auto frame = link_.next();
      if (!frame) break;
      accept(*frame);
    }
    if (!done_ && !link_.ended()) watch_limits();
  }
  if (!stopping_) ending.elapsed = process::Clock::now() - released_;
  return done_;
}

void Execution::release(double cpus) {
  const Job& job = task_.job;
  const Seconds limit = wall_limit(job);
  wire::Fields go = wire::Go{.script = job.name,
                             .args = job.args,
                             .test = job.test.has_value(),
                             .call = job.call,
                             .stdin_follows = !input_ended_,
                             .merge_output = job.merge_output,
                             .buffer_output = buffers_output(job.env),
                             .live = task_.output.has_callbacks() || !input_ended_,
                             .cpus = cpus,
                             .wall_limit = job.fair_timeout ? limit : limit + lag,
                             .fair_limit = job.fair_timeout ? std::optional(job.timeout) : std::nullopt,
                             .cpu_limit = job.cpu_time}
                        .fields();
  task_.returned.describe(go);
  link_.send(Type::go, go.encode());
  released_ = process::Clock::now();
  deadline_ = job.fair_timeout ? process::Deadline::max() : process::after(limit);
  if (job.fair_timeout) fair_deadline_.emplace(limit + lag);
}

bool Execution::wants_input() const {
  return !input_ended_ && !stopping_ && !ending.exit && input_in_flight_ < input_window_;
}

void Execution::send_input(bool descriptor_ready) {
  if (!wants_input()) return;
  const auto room = static_cast<std::size_t>(std::min(input_piece, input_window_ - input_in_flight_));
  std::string piece(unsent_input_.substr(0, room));
  unsent_input_.remove_prefix(piece.size());
  if (!task_.handles.input_fd) {
    input_ended_ = unsent_input_.empty();
  } else if (descriptor_ready) {
    task_.under_way = true;
    input_ended_ = !process::read_some(*task_.handles.input_fd, piece, room);
  }
  input_in_flight_ += piece.size();
  if (!piece.empty()) link_.send(Type::input, piece);
  if (input_ended_) link_.send(Type::input);
}

void Execution::accept(const wire::Frame& frame) {
  task_.under_way = true;
  if (frame.type == Type::failure) throw Failure(frame);
  if (ending.exit) {
    done_ = task_.returned.accept(frame);
    // After a script has ended by itself, its files get the start timeout, and more for each byte.
    if (!stopping_ && frame.type == Type::data) give_up_->extend(process::time_to_move(frame.payload.size()));
  } else if (frame.type == Type::out || frame.type == Type::err) {
    accept_output(frame.type == Type::out ? Stream::out : Stream::err, frame.payload);
  } else if (task_.job.observe && (frame.type == Type::call || frame.type == Type::hints)) {
    task_.recorder.accept(frame);
  } else if (frame.type == Type::credit) {
    const std::uint64_t bytes = wire::Fields(frame.payload).number("bytes");
    if (bytes > input_in_flight_) wire::reject("credit for stdin that it never got");
    input_in_flight_ -= bytes;
  } else if (frame.type == Type::exit) {
    ending.exit.emplace(wire::Fields(frame.payload));
    // A script that ended by itself has its files collected in full, however late the host learns of it.
    if (!ending.exit->stopped && !ending.cancelled) stopping_ = false;
    if (!stopping_) give_up_.emplace(task_.stall_timeout);
  } else {
    wire::reject("a frame out of order");
  }
}

void Execution::accept_output(Stream stream, std::string_view bytes) {
  std::uint64_t& size = output_sizes_.at(static_cast<std::size_t>(stream));
  const std::string_view kept = bytes.substr(0, task_.job.max_output.bytes - size);
  size += kept.size();
  if (task_.handles.keep_output) (stream == Stream::out ? result.out : result.err) += kept;
  task_.output.push(stream, kept);
  if (kept.size() < bytes.size()) {
    ending.output_overflowed = true;
    stop();
  }
}

void Execution::watch_limits() {
  if (task_.cancelled()) {
    ending.cancelled = true;
    stop();
  } else if (!ending.exit && (fair_deadline_ ? fair_deadline_->spent() : process::passed(deadline_))) {
    ending.deadline_passed = true;
    stop();
  }
}

void Execution::stop() {
  if (std::exchange(stopping_, true)) return;
  ending.elapsed = process::Clock::now() - released_;
  give_up_.emplace(stop_grace);
  link_.send(Type::stop);
}

}  // namespace husk::run
