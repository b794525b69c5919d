#include "judge/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/printable.hpp"

namespace husk::judge {
namespace {

bool over_own_memory(const Terms& terms, const Result& result) {
  return terms.memory && result.peak_memory > terms.memory;
}

Fault bad_ending(const Terms& terms, const Result& result) {
  switch (result.outcome) {
    case Outcome::exited: break;
    case Outcome::signaled: return fmt::format("killed by signal {}", result.signal.value_or(0));
    case Outcome::timed_out:
      if (result.out_of_cpu_time && terms.cpu_time)
        return fmt::format("used over {:g} s of CPU time", terms.cpu_time->count());
      return fmt::format("timed out after {:g} s{}", terms.timeout.count(),
                         result.thrashing ? ", with its memory full" : "");
    case Outcome::output_limit: return fmt::format("wrote over {}", to_string(terms.max_output));
    case Outcome::out_of_memory:
      if (!over_own_memory(terms, result)) return "ran out of memory";
      return fmt::format("used {} of memory, over its limit of {}", to_string(*result.peak_memory),
                         to_string(*terms.memory));
    case Outcome::cancelled:
    case Outcome::not_started: return std::string(to_string(result.outcome));
  }
  if (result.succeeded()) return std::nullopt;
  return fmt::format("exited with code {}", result.exit_code.value_or(-1));
}

Fault forbidden_attempt(const Terms& terms, const Result& result) {
  if (terms.fail_on.empty()) return std::nullopt;
  // A job that was cancelled before its start has none.
  if (!result.report) return "there is no report of what it tried";
  const Report& report = *result.report;
  for (const Event& event : report.events) {
    if (terms.fail_on.contains(event.category))
      return fmt::format("tried {}: {} {}", to_string(event.category), event.action, event.target);
  }
  if (!report.clear_of(terms.fail_on)) return "the report is incomplete: " + report.reasons.front();
  return std::nullopt;
}

/// A limit that ended the job explains more than what the test made of it.
Fault failed_test(const Terms&, const Result& result) {
  if (result.outcome != Outcome::exited || result.test_failure.empty()) return std::nullopt;
  return result.test_failure;
}

Fault unfinished_test(const Terms& terms, const Result& result) {
  if ((!terms.has_test && !terms.is_call) || result.test_finished == true) return std::nullopt;
  return terms.is_call ? "exited before the call returned" : "exited before the test reached its end";
}

Fault lost_files(const Terms& terms, const Result& result) {
  if (!terms.wants_files || !result.lost_files()) return std::nullopt;
  return "some of its files weren't returned: see skipped_files";
}

void add_to(std::optional<Seconds>& sum, const std::optional<Seconds>& part) {
  if (part) sum = sum.value_or(Seconds()) + *part;
}

}  // namespace

Terms terms_of(const Job& job) {
  return {.timeout = job.timeout,
          .cpu_time = job.cpu_time,
          .max_output = job.max_output,
          .has_test = job.test.has_value(),
          .is_call = job.call.has_value()};
}

void apply_memory_limit(const Terms& terms, Result& result) {
  if (!over_own_memory(terms, result) || result.outcome > Outcome::out_of_memory) return;
  result.outcome = Outcome::out_of_memory;
  result.exit_code = result.signal = std::nullopt;
  result.out_of_cpu_time = result.thrashing = false;
}

Fault why_failed(const Terms& terms, const Result& result) {
  for (const auto find_fault : {forbidden_attempt, failed_test, bad_ending, unfinished_test, lost_files}) {
    if (Fault fault = find_fault(terms, result)) return fault;
  }
  return std::nullopt;
}

std::optional<Error> why_unjudged(const Terms& terms, const Result& result) {
  if (result.test_unrunnable) return Error(ErrorKind::invalid_input, result.test_failure);
  if (!terms.memory || result.peak_memory || !result.succeeded()) return std::nullopt;
  return Error(ErrorKind::invalid_input,
               fmt::format(R"(this runtime doesn't say how much memory a job used: remove its "memory", and )"
                           "set the containers' {}",
                           term("memory")));
}

Tally::Tally(const std::vector<Case>& cases) {
  verdict_.cases.reserve(cases.size());
  for (const Case& one : cases)
    verdict_.cases.push_back({id_of(one, verdict_.cases.size()), one.id_is_number || !one.id});
}

void Tally::add(Result result, const Fault& fault) {
  CaseResult& one = verdict_.cases.at(added_++);
  one.passed = !fault;
  one.outcome = result.outcome;
  one.reason = fault.value_or("");
  one.duration = result.duration;
  one.cpu_time = result.cpu_time;
  one.peak_memory = result.peak_memory;

  Result& whole = verdict_.result;
  if (failed_ == 0) {
    std::swap(whole, result);
    if (fault) verdict_.reason = fmt::format("case {}: {}", text::quote(one.id), *fault);
  }
  if (fault) ++failed_;
  whole.duration += result.duration;
  add_to(whole.cpu_time, result.cpu_time);
  add_to(whole.starved, result.starved);
  whole.peak_memory = std::max(whole.peak_memory, result.peak_memory);
}

Verdict Tally::finish() && {
  verdict_.passed = failed_ == 0 && added_ == verdict_.cases.size();
  if (failed_ > 1) verdict_.reason += fmt::format(" ({} of {} cases failed)", failed_, verdict_.cases.size());
  return std::move(verdict_);
}

std::string id_of(const Case& one, std::size_t index) {
  return one.id.value_or(std::to_string(index + 1));
}

}  // namespace husk::judge
