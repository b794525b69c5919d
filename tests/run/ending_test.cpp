#include "run/ending.hpp"

#include "support/errors.hpp"

namespace husk::test {
namespace {

using namespace std::chrono_literals;

wire::Exit exit_with(std::uint64_t elapsed_us, std::uint64_t oom_kills = 0) {
  wire::Fields fields;
  fields.add("status", "0").add("stopped", "0").add("cpu_us", 1).add("peak_kib", 1);
  return wire::Exit(fields.add("elapsed_us", elapsed_us).add("oom_kills", oom_kills));
}

std::string_view outcome(const run::Ending& ending) {
  Result result;
  if (!run::conclude(ending, {.timeout = 1s}, result)) return "unexplained";
  CHECK(result.exit_code.has_value() == (result.outcome == Outcome::exited));
  return to_string(result.outcome);
}

TEST_CASE("where several outcomes apply the documented one wins") {
  CHECK(outcome({.exit = exit_with(2'000'000, 1), .cancelled = true, .output_overflowed = true}) ==
        "cancelled");
  CHECK(outcome({.exit = exit_with(2'000'000, 1), .output_overflowed = true}) == "out_of_memory");
  CHECK(outcome({.exit = exit_with(2'000'000), .output_overflowed = true}) == "output_limit");
  CHECK(outcome({.exit = exit_with(2'000'000)}) == "timed_out");
  CHECK(outcome({.exit = exit_with(900'000), .deadline_passed = true}) == "exited");
}

TEST_CASE("a fair timeout leaves out the waiting and gives a starved job no verdict") {
  const auto ended = [](Seconds elapsed, Seconds starved, bool stopped) {
    wire::Exit exit = exit_with(0);
    exit.elapsed = elapsed;
    exit.starved = starved;
    exit.stopped = stopped;
    Result result;
    run::conclude({.exit = exit}, {.timeout = 1s, .fair_timeout = true}, result);
    return to_string(result.outcome);
  };
  CHECK(ended(5s, 4100ms, false) == "exited");
  CHECK(ended(5s, 3900ms, false) == "timed_out");
  CHECK(ended(5s, 4s, true) == "timed_out");
  CHECK_THAT(refusal(ErrorKind::sandbox_failed, [&] { ended(30s, 29500ms, true); }), contains("was starved"));
  Result result;
  refusal(ErrorKind::sandbox_failed,
          [&] { run::conclude({.deadline_passed = true}, {.fair_timeout = true}, result); });
}

TEST_CASE("an end with no exit frame is never a success") {
  CHECK(outcome({}) == "unexplained");
  CHECK(outcome({.engine_saw_oom = true}) == "out_of_memory");
  CHECK(outcome({.deadline_passed = true}) == "timed_out");
}

}  // namespace
}  // namespace husk::test
