#include "run/execution.hpp"

#include <fmt/format.h>

#include "text/printable.hpp"

namespace husk::run {
namespace {

using namespace std::chrono_literals;
using wire::Type;

constexpr std::uint64_t input_window = KiB(512).bytes;
constexpr Seconds stop_grace = 1s;
// The supervisor's own deadline, for a caller that is frozen.
constexpr Seconds supervisor_lag = 1s;
// After a script has ended by itself, its files get the start timeout, and more for each byte that arrives.
constexpr double slowest_bytes_per_second = 256 * 1024;

}  // namespace

void throw_failure(const wire::Frame& frame) {
  const wire::Fields fields(frame.payload);
  const std::string detail = text::excerpt(fields.text("detail"));
  if (fields.text("stage") == "files") {
    throw Error(ErrorKind::invalid_input,
                fmt::format("can't put the files in the sandbox ({}): raise --tmp-size", detail));
  }
  if (fields.text("stage") == "interpreter" && detail.empty()) {
    throw Error(
        ErrorKind::sandbox_failed,
        "Python was killed before the script started: raise --memory, which the files also count against");
  }
  if (fields.text("stage") == "interpreter") {
    throw Error(
        ErrorKind::image_unusable,
        fmt::format("Python didn't start ({}): check the image and its architecture, --env and --preload",
                    detail));
  }
  throw Error(
      ErrorKind::sandbox_failed,
      fmt::format("the supervisor failed ({}): check the engine and the image with `husk prove`", detail));
}

bool Execution::run() {
  release();
  bool descriptor_ready = false;
  while (!done_ && !link_.ended() && !process::passed(give_up_)) {
    send_input(descriptor_ready);
    const bool running = !stopping_ && !ending.exit;
    const int descriptor = wants_input() && unsent_input_.empty() ? job_.options.input_fd.value_or(-1) : -1;
    descriptor_ready = link_.pump(process::next_check(running ? deadline_ : give_up_), descriptor,
                                  !(running && job_.output.full()));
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

void Execution::release() {
  const auto lagging = std::chrono::ceil<std::chrono::milliseconds>(job_.options.timeout + supervisor_lag);
  wire::Fields go;
  go.add("deadline_ms", static_cast<std::uint64_t>(lagging.count()));
  for (const std::string& arg : job_.options.args) go.add("arg", arg);
  go.add("test", job_.options.test ? "1" : "0");
  job_.returned.describe(go);
  link_.send(Type::go, go.encode());
  released_ = process::Clock::now();
  deadline_ = process::after(job_.options.timeout);
}

bool Execution::wants_input() const {
  return !input_ended_ && !stopping_ && !ending.exit && input_in_flight_ < input_window;
}

void Execution::send_input(bool descriptor_ready) {
  if (!wants_input()) return;
  const auto room = static_cast<std::size_t>(input_window - input_in_flight_);
  std::string piece(unsent_input_.substr(0, room));
  unsent_input_.remove_prefix(piece.size());
  if (!job_.options.input_fd) {
    input_ended_ = unsent_input_.empty();
  } else if (descriptor_ready) {
    job_.under_way = true;
    input_ended_ = !process::read_some(*job_.options.input_fd, piece, room);
  }
  input_in_flight_ += piece.size();
  if (!piece.empty()) link_.send(Type::input, piece);
  if (input_ended_) link_.send(Type::input);
}

void Execution::accept(const wire::Frame& frame) {
  job_.under_way = true;
  if (frame.type == Type::failure) throw_failure(frame);
  if (ending.exit) {
    done_ = job_.returned.accept(frame);
    const Seconds earned(static_cast<double>(frame.payload.size()) / slowest_bytes_per_second);
    if (!stopping_ && frame.type == Type::data)
      give_up_ += std::chrono::ceil<process::Clock::duration>(earned);
  } else if (frame.type == Type::out || frame.type == Type::err) {
    accept_output(frame.type == Type::out ? Stream::out : Stream::err, frame.payload);
  } else if (job_.options.observe && (frame.type == Type::call || frame.type == Type::hints)) {
    job_.recorder.accept(frame);
  } else if (frame.type == Type::credit) {
    const std::uint64_t bytes = wire::Fields(frame.payload).number("bytes");
    if (bytes > input_in_flight_) wire::reject("credit for stdin that it never got");
    input_in_flight_ -= bytes;
  } else if (frame.type == Type::exit) {
    ending.exit.emplace(wire::Fields(frame.payload));
    // A script that ended by itself has its files collected in full, however late the host learns of it.
    if (!ending.exit->stopped && !ending.cancelled) stopping_ = false;
    if (!stopping_) give_up_ = process::after(job_.options.start_timeout);
  } else {
    wire::reject("a frame out of order");
  }
}

void Execution::accept_output(Stream stream, std::string_view bytes) {
  std::uint64_t& size = output_sizes_.at(static_cast<std::size_t>(stream));
  const std::string_view kept = bytes.substr(0, job_.options.max_output.bytes - size);
  size += kept.size();
  if (job_.options.keep_output) (stream == Stream::out ? result.out : result.err) += kept;
  job_.output.push(stream, kept);
  if (kept.size() < bytes.size()) {
    ending.output_overflowed = true;
    stop();
  }
}

void Execution::watch_limits() {
  if (job_.cancelled()) {
    ending.cancelled = true;
    stop();
  } else if (!ending.exit && process::passed(deadline_)) {
    ending.deadline_passed = true;
    stop();
  }
}

void Execution::stop() {
  if (std::exchange(stopping_, true)) return;
  ending.elapsed = process::Clock::now() - released_;
  give_up_ = process::after(stop_grace);
  link_.send(Type::stop);
}

}  // namespace husk::run
