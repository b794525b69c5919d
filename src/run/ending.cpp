#include "run/ending.hpp"

#include "text/printable.hpp"

namespace husk::run {
namespace {

Seconds from_microseconds(std::uint64_t count) {
  return Seconds(static_cast<double>(count) / 1e6);
}

std::optional<Outcome> outcome_of(const Ending& ending, Seconds timeout) {
  const std::optional<Exit>& exit = ending.exit;
  if (ending.cancelled) return Outcome::cancelled;
  if (ending.engine_saw_oom || (exit && exit->oom_kills > 0U)) return Outcome::out_of_memory;
  if (ending.output_overflowed) return Outcome::output_limit;
  // A script that ended in time isn't to blame for a frame that was slow on its way.
  if (exit ? exit->stopped || exit->elapsed > timeout : ending.deadline_passed) return Outcome::timed_out;
  if (!exit) return std::nullopt;
  return (exit->status & 0x7fU) == 0 ? Outcome::exited : Outcome::signaled;
}

}  // namespace

Exit::Exit(const wire::Fields& fields)
    : status(fields.number("status")),
      stopped(fields.number("stopped") != 0),
      elapsed(from_microseconds(fields.number("elapsed_us"))),
      cpu_time(from_microseconds(fields.number("cpu_us"))),
      peak_memory(KiB(fields.number("peak_kib"))),
      oom_kills(fields.find_number("oom_kills")),
      test_state(fields.find("test_state").value_or("")),
      test_failure(text::printable(fields.find("test_failure").value_or("").substr(0, 500))) {
  const bool exited = status <= 0xff00 && (status & 0xffU) == 0;
  const bool signaled = status <= 0xff && (status & 0x7fU) >= 1 && (status & 0x7fU) <= 64;
  if (!exited && !signaled) wire::reject("an impossible exit status");
}

bool conclude(const Ending& ending, Seconds timeout, Result& result) {
  const auto outcome = outcome_of(ending, timeout);
  if (!outcome) return false;
  result.outcome = *outcome;
  result.duration = ending.elapsed;
  if (const auto& exit = ending.exit) {
    if (*outcome == Outcome::exited) result.exit_code = static_cast<int>(exit->status >> 8U);
    if (*outcome == Outcome::signaled) result.signal = static_cast<int>(exit->status & 0x7fU);
    // The supervisor's clock starts a moment after the host's, which is the one that stopped the script.
    result.duration = *outcome == Outcome::timed_out ? std::max(exit->elapsed, timeout) : exit->elapsed;
    result.cpu_time = exit->cpu_time;
    if (exit->peak_memory.bytes > 0) result.peak_memory = exit->peak_memory;
    if (!exit->test_state.empty()) result.test_finished = exit->test_state == "passed";
    result.test_failure = exit->test_failure;
    result.test_unrunnable = exit->test_state == "unrunnable";
  }
  return true;
}

}  // namespace husk::run
