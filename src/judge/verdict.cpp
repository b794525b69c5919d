#include "judge/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace husk::batch {
namespace {

using Fault = std::optional<std::string>;

struct Run {
  const BatchJob& job;
  const Job& limits;
  const Result& result;
  const std::set<Category>& fail_on;
};

std::string_view trim_end(std::string_view text) {
  return text.substr(0, text.find_last_not_of(" \t\r\n\f\v") + 1);
}

/// Takes a line that ends in LF, CRLF or CR off the front.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return trim_end(line);
}

Fault bad_ending(const Run& run) {
  switch (run.result.outcome) {
    case Outcome::exited: break;
    case Outcome::signaled: return fmt::format("killed by signal {}", run.result.signal.value_or(0));
    case Outcome::timed_out:
      return fmt::format("timed out after {:g} s{}", run.limits.timeout.count(),
                         run.result.thrashing ? ", with its memory full" : "");
    case Outcome::output_limit: return fmt::format("wrote over {}", to_string(run.limits.max_output));
    case Outcome::out_of_memory: return "ran out of memory";
    case Outcome::cancelled:
    case Outcome::not_started: return std::string(to_string(run.result.outcome));
  }
  if (run.result.succeeded()) return std::nullopt;
  return fmt::format("exited with code {}", run.result.exit_code.value_or(-1));
}

Fault forbidden_attempt(const Run& run) {
  if (run.fail_on.empty()) return std::nullopt;
  // A job that was cancelled before its start has none.
  if (!run.result.report) return "there is no report of what it tried";
  const Report& report = *run.result.report;
  for (const Event& event : report.events) {
    if (run.fail_on.contains(event.category))
      return fmt::format("tried {}: {} {}", to_string(event.category), event.action, event.target);
  }
  if (!report.clear_of(run.fail_on)) return "the report is incomplete: " + report.reasons.front();
  return std::nullopt;
}

/// A limit that ended the job explains more than what the test made of it.
Fault failed_test(const Run& run) {
  if (run.result.outcome != Outcome::exited || run.result.test_failure.empty()) return std::nullopt;
  return run.result.test_failure;
}

Fault unfinished_test(const Run& run) {
  if (!run.limits.test || run.result.test_finished == true) return std::nullopt;
  return "exited before the test reached its end";
}

Fault wrong_output(const Run& run) {
  if (!run.job.expect_stdout) return std::nullopt;
  std::string_view expected = trim_end(*run.job.expect_stdout);
  std::string_view actual = trim_end(run.result.out);
  for (std::size_t line = 1; !expected.empty() || !actual.empty(); ++line) {
    if (take_line(expected) != take_line(actual))
      return fmt::format("stdout differs from what was expected at line {}", line);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> why_failed(const BatchJob& job, const Job& limits, const Result& result,
                                      const std::set<Category>& fail_on) {
  for (const auto find_fault : {forbidden_attempt, failed_test, bad_ending, unfinished_test, wrong_output}) {
    if (Fault fault = find_fault({job, limits, result, fail_on})) return fault;
  }
  return std::nullopt;
}

std::optional<Error> why_unjudged(const Result& result) {
  if (!result.test_unrunnable) return std::nullopt;
  return Error(ErrorKind::invalid_input, result.test_failure);
}

}  // namespace husk::batch
