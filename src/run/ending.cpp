#include "run/ending.hpp"

#include <fmt/format.h>
#include <husk/error.hpp>

namespace husk::run {
namespace {

using namespace std::chrono_literals;

bool out_of_cpu_time(const Ending& ending, const Job& job) {
  return job.cpu_time && ending.exit && ending.exit->cpu_time > *job.cpu_time;
}

bool timed_out(const Ending& ending, const Job& job) {
  if (out_of_cpu_time(ending, job)) return true;
  const std::optional<wire::Exit>& exit = ending.exit;
  const bool stopped = exit ? exit->stopped : ending.deadline_passed;
  // A script that ended in time isn't to blame for a frame that was slow on its way.
  if (!job.fair_timeout) return stopped || (exit && exit->elapsed > job.timeout);
  // The supervisor's figures are rounded.
  if (exit && exit->elapsed - exit->starved.value_or(0s) > job.timeout - (stopped ? 1ms : 0ms)) return true;
  if (!stopped) return false;
  throw Error(
      ErrorKind::sandbox_failed,
      exit ? fmt::format("the job was starved: in {:.1f} s the host gave it only {:.2f} s of its {:g} s. "
                         "Run it again when the host is less busy, or run fewer at once",
                         exit->elapsed.count(), (exit->elapsed - exit->starved.value_or(0s)).count(),
                         job.timeout.count())
           : "the container stopped answering while the job ran: run it again",
      "timeout");
}

std::optional<Outcome> outcome_of(const Ending& ending, const Job& job) {
  const std::optional<wire::Exit>& exit = ending.exit;
  if (ending.cancelled) return Outcome::cancelled;
  if (ending.engine_saw_oom || (exit && exit->oom_kills > 0U)) return Outcome::out_of_memory;
  if (ending.output_overflowed) return Outcome::output_limit;
  if (timed_out(ending, job)) return Outcome::timed_out;
  if (!exit) return std::nullopt;
  return (exit->status & 0x7fU) == 0 ? Outcome::exited : Outcome::signaled;
}

}  // namespace

Seconds wall_limit(const Job& job) {
  return job.fair_timeout ? std::max<Seconds>(10 * job.timeout, 30s) : job.timeout;
}

bool conclude(const Ending& ending, const Job& job, Result& result) {
  const auto outcome = outcome_of(ending, job);
  if (!outcome) return false;
  result.outcome = *outcome;
  result.duration = ending.elapsed;
  if (const auto& exit = ending.exit) {
    if (*outcome == Outcome::exited) result.exit_code = static_cast<int>(exit->status >> 8U);
    if (*outcome == Outcome::signaled) result.signal = static_cast<int>(exit->status & 0x7fU);
    // The supervisor's clock starts a moment after the host's, which is the one that stopped the script.
    result.out_of_cpu_time = *outcome == Outcome::timed_out && out_of_cpu_time(ending, job);
    const bool by_clock = *outcome == Outcome::timed_out && !result.out_of_cpu_time;
    result.duration = by_clock ? std::max(exit->elapsed, job.timeout) : exit->elapsed;
    result.cpu_time = exit->cpu_time;
    if (exit->peak_memory.bytes > 0) result.peak_memory = exit->peak_memory;
    result.starved = exit->starved;
    result.thrashing = *outcome == Outcome::timed_out && exit->thrashing;
    if (!exit->test_state.empty()) result.test_finished = exit->test_state == "passed";
    result.test_failure = exit->test_failure;
    result.test_unrunnable = exit->test_state == "unrunnable";
  }
  return true;
}

}  // namespace husk::run
