#include <husk/judge.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "judge/attempts.hpp"
#include "judge/checker.hpp"
#include "judge/verdict.hpp"
#include "text/printable.hpp"

namespace husk::judge {
namespace {

/// `job` laid over what all jobs start from. It keeps its checks.
Job take_program(BatchJob& job, const JudgeOptions& options) {
  Job whole = options.each.job(job.script ? Job::from_file(*job.script) : Job{.code = std::move(job.code)});
  whole.fair_timeout = true;
  whole.observe = whole.observe || !options.fail_on.empty();
  whole.collect_files = whole.collect_files || job.collect_files;
  if (job.input) whole.input = std::move(*job.input);
  if (job.timeout) whole.timeout = *job.timeout;
  if (job.cpu_time) whole.cpu_time = job.cpu_time;
  if (job.test) whole.test = std::move(job.test);
  whole.args.insert(whole.args.end(), job.args.begin(), job.args.end());
  for (auto& [name, value] : job.env) whole.env[name] = std::move(value);
  for (auto& [name, content] : job.files) whole.files.push_back({name, std::move(content)});
  return whole;
}

Job for_case(Job program, const Case& one) {
  program.call = one.call;
  if (one.call) program.input = one.arguments.value_or("[]");
  if (one.input) program.input = *one.input;
  program.args.insert(program.args.end(), one.args.begin(), one.args.end());
  return program;
}

/// What Python can't be given is the job's own failure, as it is under `python3`.
bool is_jobs_failure(const Error& error) {
  constexpr std::array<std::string_view, 4> brought{"code", "test", "args", "env"};
  return error.kind() == ErrorKind::invalid_input && std::ranges::count(brought, error.subject()) > 0;
}

struct Judged {
  Result result;
  Fault fault;
};

/// One job on its way to a verdict.
class Hearing {
 public:
  Hearing(Pool& pool, Checkers& checkers, BatchJob job, const JudgeOptions& options,
          std::function<void()> on_queued)
      : pool_(pool),
        job_(std::move(job)),
        options_(options),
        handles_(options.each.handles()),
        program_(take_program(job_, options)),
        on_queued_(std::move(on_queued)) {
    handles_.keep_output = true;
    // A program's own tight limit isn't meant for its checker.
    if (job_.checker)
      checker_.emplace(checkers, *job_.checker, std::max(program_.timeout, options.each.timeout),
                       handles_.cancel);
    if (job_.cases.size() > 1) lease_ = pool.lease();
  }

  Verdict hold() { return job_.cases.empty() ? judge_whole() : judge_cases(); }

 private:
  Verdict judge_whole() {
    Judged judged = judge(std::move(program_), job_.expect_stdout);
    return {!judged.fault, judged.fault.value_or(""), std::move(judged.result)};
  }

  Verdict judge_cases() {
    Tally tally(job_.cases);
    for (std::size_t index = 0; index < job_.cases.size(); ++index) {
      const Case& one = job_.cases[index];
      try {
        Judged judged = judge(for_case(program_, one), one.call ? one.expect : one.expect_stdout);
        tally.add(std::move(judged.result), judged.fault);
        if (judged.fault && job_.fail_fast) break;
      } catch (const Error& error) {
        throw error.after(fmt::format("case {}: ", text::quote(id_of(one, index))));
      }
    }
    return std::move(tally).finish();
  }

  Judged judge(Job run, const std::optional<std::string>& expected) {
    if (never_starts_) return {{.outcome = Outcome::not_started}, never_starts_};
    Terms terms = terms_of(run);
    terms.memory = job_.memory;
    terms.wants_files = job_.collect_files;
    terms.fail_on = options_.fail_on;
    std::string input = checker_ ? run.input : "";
    Result result;
    try {
      result = with_attempts(pool_.options(), std::move(run), handles_,
                             [this](Job job) { return execute(std::move(job)); });
    } catch (const Error& error) {
      if (!is_jobs_failure(error)) throw;
      Fault fault = error.message([](std::string_view key) { return fmt::format("\"{}\"", key); });
      if (error.subject() != "args") never_starts_ = fault;
      return {{.outcome = Outcome::not_started}, std::move(fault)};
    }
    if (result.outcome == Outcome::cancelled) throw Cancelled();
    if (const auto error = why_unjudged(terms, result)) throw Error(*error);
    apply_memory_limit(terms, result);
    Fault fault = why_failed(terms, result);
    if (!fault && checker_) {
      fault = checker_->decide(std::move(input), expected.value_or(""), result.out);
    } else if (!fault && expected) {
      fault = terms.is_call ? compare_values(*expected, result.out, job_.tolerance)
                            : compare_output(*expected, result.out, job_);
    }
    return {std::move(result), std::move(fault)};
  }

  Result execute(Job run) {
    std::future<Result> result =
        lease_ ? lease_->run_async(std::move(run), handles_) : pool_.run_async(std::move(run), handles_);
    if (on_queued_) std::exchange(on_queued_, {})();
    return result.get();
  }

  Pool& pool_;
  BatchJob job_;
  const JudgeOptions& options_;
  Handles handles_;
  Job program_;
  std::function<void()> on_queued_;
  Fault never_starts_;  ///< Finding that out again would cost each case a container.
  std::optional<Checker> checker_;
  std::optional<Lease> lease_;
};

}  // namespace
}  // namespace husk::judge

namespace husk {

struct Judge::State {
  explicit State(Pool& programs) : pool(programs), checkers(programs.options()) {}

  Pool& pool;
  judge::Checkers checkers;
};

Judge::Judge(Pool& pool) : state_(std::make_unique<State>(pool)) {}

Judge::~Judge() = default;

Verdict Judge::run(BatchJob job, const JudgeOptions& options, const std::function<void()>& on_queued) {
  job.check();
  if (const Size cap = state_->pool.options().container().memory; job.memory > cap) {
    throw Error(ErrorKind::invalid_input,
                fmt::format(R"(the job's "memory" ({}) is above the containers' ({}); lower it, or raise {})",
                            to_string(*job.memory), to_string(cap), term("memory")));
  }
  if (!job.cases.empty() && (options.each.test || options.each.input_fd || options.each.out_dir)) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("a job's cases can't share {}, {} or {}; leave those empty", term("test"),
                            term("input_fd"), term("out_dir")),
                "cases");
  }
  try {
    return judge::Hearing(state_->pool, state_->checkers, std::move(job), options, on_queued).hold();
  } catch (const judge::Cancelled&) {
    return {.reason = "cancelled", .result = {.outcome = Outcome::cancelled}};
  }
}

void Judge::close() {
  state_->checkers.close();
}

}  // namespace husk
