#include "session/turn.hpp"

#include <fmt/format.h>

#include "wire/messages.hpp"

namespace husk::session {
namespace {

/// From a request to stop until the host gives up on the supervisor, which shares the cell's CPU.
constexpr Seconds time_to_stop{interrupts + 4};

}  // namespace

void Turn::run(Conversation& conversation, wire::Type type, wire::Fields request) {
  conversation.send_bytes(wire::Type::input_file, options_.input);
  request.add("timeout_us", wire::microseconds(options_.timeout))
      .add("room", room_for_messages(options_.max_output).bytes);
  request.add("merge", options_.merge_output ? "1" : "0")
      .add("live", options_.on_out || options_.on_err ? "1" : "0");
  conversation.send(type, request);
  const process::Deadline released = process::Clock::now();
  process::Patience patience(options_.timeout + time_to_stop);
  bool stopping = false;
  while (!ending.exit) {
    if (const auto frame = conversation.take(patience)) {
      accept(*frame);
      continue;
    }
    ending.cancelled = thrown || options_.cancel.cancelled();
    if ((ending.cancelled || ending.output_overflowed) && !std::exchange(stopping, true)) {
      conversation.send(wire::Type::stop);
      patience = process::Patience(time_to_stop);
    }
    ending.elapsed = process::Clock::now() - released;
    ending.deadline_passed = ending.elapsed > options_.timeout + time_to_stop / 2;
    conversation.wait(patience);
  }
}

void Turn::accept(const wire::Frame& frame) {
  if (frame.type == wire::Type::out || frame.type == wire::Type::err) {
    accept_output(frame.type == wire::Type::out ? 0 : 1, frame.payload);
  } else if (frame.type == wire::Type::shown) {
    shown_.feed(frame.payload);
    ending.output_overflowed = ending.output_overflowed || shown_.overflowed();
  } else if (frame.type == wire::Type::exit) {
    const wire::Fields fields(frame.payload);
    ending.exit.emplace(fields);
    interpreter_ = fields.find("interpreter").value_or("");
    lost_before_ = fields.find("lost_before").value_or("");
  } else {
    wire::reject("a frame out of order");
  }
}

void Turn::accept_output(std::size_t stream, std::string_view bytes) {
  std::string& all = stream == 0 ? result.out : result.err;
  const std::string_view kept = bytes.substr(0, options_.max_output.bytes - all.size());
  all += kept;
  ending.output_overflowed = ending.output_overflowed || kept.size() < bytes.size();
  const auto& callback = stream == 0 ? options_.on_out : options_.on_err;
  try {
    if (callback && !thrown && !kept.empty()) callback(kept);
  } catch (...) {
    thrown = std::current_exception();
  }
}

bool Turn::died() const {
  return ending.exit && !ending.exit->stopped && ending.exit->status != 0;
}

bool Turn::conclude() {
  if (!run::conclude(ending, {.timeout = options_.timeout}, result)) return false;
  shown_.move_into(result);
  if (interpreter_ == "kept" && result.outcome == Outcome::exited) result.exit_code = shown_.exit_code();
  result.state_lost = why_state_was_lost();
  result.state_kept = result.state_lost.empty();
  return true;
}

std::string Turn::why_state_was_lost() const {
  if (interpreter_ == "killed")
    return fmt::format("The cell didn't stop within {} s of its interrupt, so its interpreter was killed.",
                       interrupts);
  if (interpreter_ == "ended") {
    const std::uint64_t status = ending.exit->status;
    return result.outcome == Outcome::out_of_memory ? "The interpreter ran out of memory, and was killed."
           : (status & 0x7fU) != 0 ? fmt::format("The interpreter was ended by signal {}.", status & 0x7fU)
                                   : fmt::format("The interpreter exited with {}.", status >> 8U);
  }
  if (lost_before_.empty()) return {};
  return fmt::format("The interpreter {} before this cell, which ran on a new one.",
                     lost_before_ == "cpu"      ? "kept using the CPU after it was paused, and was killed"
                     : lost_before_ == "memory" ? "ran out of memory"
                                                : "had ended");
}

}  // namespace husk::session
