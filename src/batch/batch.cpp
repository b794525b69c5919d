// A batch reads its jobs twice: once to count them and check the results file against them, and once to run
// them. A pipe's are read once, as they come. Workers feed the pool, and the calling thread writes down the
// ends in input order.
#include <husk/batch.hpp>

#include <fmt/format.h>

#include "batch/junit_report.hpp"
#include "batch/results_file.hpp"
#include "batch/runner.hpp"

namespace husk::batch {
namespace {

namespace fs = std::filesystem;

constexpr int most_jobs = 256;
/// The batch gives up when this many jobs in a row got no container.
constexpr int most_failed_starts = 5;

void require(bool holds, const std::string& message) {
  if (!holds) throw Error(ErrorKind::invalid_input, message);
}

bool same_file(const std::optional<fs::path>& first, const std::optional<fs::path>& second) {
  if (!first || !second) return false;
  std::error_code absent;
  return fs::equivalent(*first, *second, absent) ||
         fs::absolute(*first, absent).lexically_normal() == fs::absolute(*second, absent).lexically_normal();
}

void check(const BatchOptions& options) {
  const Options& each = options.each;
  each.container().check();
  each.job().check();
  require(options.jobs >= 1 && options.jobs <= most_jobs,
          fmt::format("{} is {}: give from 1 to {}", term("jobs"), options.jobs, most_jobs));
  require(options.shard.index < options.shard.count,
          fmt::format("{} is {}/{}: shards count from 0, so the first number has to be below the second",
                      term("shard"), options.shard.index, options.shard.count));
  require(options.results || !options.resume,
          fmt::format("{} needs {}, the file to go on with", term("resume"), term("results")));
  require(!same_file(options.results, options.junit),
          fmt::format("{} and {} name one file: give each its own", term("results"), term("junit")));
  require(!options.resume || !same_file(ResultsFile::rewritten_path(*options.results), options.junit),
          fmt::format("{} names the file that {} writes beside the results: give it another", term("junit"),
                      term("resume")));
  require(
      !each.input_fd && !each.on_out && !each.on_err && each.keep_output && !each.out_dir,
      "a batch's jobs can't share input_fd, on_out, on_err or out_dir, and need keep_output: use on_result");
}

/// Writes each job's end to every place that wants it.
class Ledger {
 public:
  Ledger(const Plan& plan, const BatchOptions& options, std::optional<ResultsFile>& results)
      : options_(options),
        settings_(settings_of(options)),
        results_(results),
        summary_{.total = plan.total},
        more_may_come_(plan.streamed) {
    if (options.junit) junit_.emplace(*options.junit);
    if (results_) results_->begin(plan.kept_end, plan.kept < plan.lines);
  }

  [[nodiscard]] const BatchSummary& summary() const { return summary_; }

  /// Whether the batch has jobs with no end yet, or may still get some.
  [[nodiscard]] bool incomplete() const { return summary_.unfinished() > 0 || more_may_come_; }

  void count_arrivals(std::size_t so_far) { summary_.total = std::max(summary_.total, so_far); }
  void expect_no_more() { more_may_come_ = false; }

  void add(Done done) {
    if (done.earlier && done.earlier->kept) {
      results_->keep(*done.earlier);
      ++summary_.resumed;
      count(*done.earlier);
      return;
    }
    if (!done.report.error) done.report.settings = settings_;
    if (results_) results_->add(done.report, done.earlier);
    if (done.report.error) summary_.last_error = done.report.error;
    count(record_of(done.report));
    if (options_.on_result) options_.on_result(done.report);
  }

  void finish() {
    try {
      if (results_) results_->finish();
    } catch (const Error&) {
      abandon();
      throw;
    }
    if (junit_) junit_->finish(summary_, more_may_come_);
  }

  /// For a batch that an exception ends, which stays the error to tell.
  void abandon() noexcept {
    try {
      if (junit_) junit_->finish(summary_, more_may_come_);
    } catch (const std::exception&) {
      junit_.reset();
    }
  }

 private:
  void count(const Record& record) {
    if (junit_) junit_->add(record);
    if (record.status == Record::Status::error) {
      ++summary_.errors;
      return;
    }
    ++(record.status == Record::Status::passed ? summary_.passed : summary_.failed);
    ++summary_.outcomes[record.outcome];
  }

  const BatchOptions& options_;
  Settings settings_;
  std::optional<ResultsFile>& results_;
  std::optional<JunitReport> junit_;
  BatchSummary summary_;
  bool more_may_come_;
};

void collect(Runner& runner, const Feed& feed, Ledger& ledger, const BatchOptions& options) {
  int failed_starts = 0;
  while (ledger.incomplete() && failed_starts < most_failed_starts && !options.each.cancel.cancelled()) {
    auto done = runner.take(std::chrono::milliseconds(100));
    ledger.count_arrivals(feed.handed_out());
    if (done && done->past_last) {
      // Cancelling ends a stream too.
      if (!options.each.cancel.cancelled()) ledger.expect_no_more();
      return;
    }
    if (done) {
      if (done->failure) std::rethrow_exception(done->failure);
      if (done->report.result && done->report.result->outcome == Outcome::cancelled) return;
      if (done->no_container) ++failed_starts;
      if (done->report.result) failed_starts = 0;
      ledger.add(std::move(*done));
    }
    if (options.on_progress) options.on_progress(ledger.summary());
  }
}

BatchSummary run_all(const Source& source, const BatchOptions& options) {
  if (options.junit) text::JunitFile::check(*options.junit);
  std::optional<ResultsFile> results;
  if (options.resume) results.emplace(*options.results, true);
  const File* const earlier = results ? &results->earlier() : nullptr;
  const std::optional<Plan> plan = make_plan(source, options, earlier);
  if (!plan) {
    // An old report mustn't pass for this run's.
    if (options.junit) JunitReport{*options.junit};
    return {.cancelled = true};
  }
  if (options.results && !results) results.emplace(*options.results, false);

  Ledger ledger(*plan, options, results);
  Feed feed(source, *plan, options.shard, earlier);
  std::optional<Runner> runner;
  try {
    collect(runner.emplace(feed, *plan, options), feed, ledger, options);
  } catch (...) {
    ledger.abandon();
    throw;
  }
  ledger.finish();
  runner->close();
  BatchSummary summary = ledger.summary();
  summary.cancelled = ledger.incomplete() && options.each.cancel.cancelled();
  return summary;
}

}  // namespace
}  // namespace husk::batch

namespace husk {

BatchSummary run_batch(const std::vector<BatchJob>& jobs, const BatchOptions& options) {
  return run_batch(jobs.size(), [&](std::size_t index) { return jobs[index]; }, options);
}

BatchSummary run_batch(std::size_t count, const std::function<BatchJob(std::size_t)>& job_at,
                       const BatchOptions& options) {
  batch::check(options);
  return batch::run_all(batch::made_jobs(count, job_at), options);
}

BatchSummary run_batch_file(const std::filesystem::path& jobs, const BatchOptions& options) {
  batch::check(options);
  batch::require(
      !batch::same_file(jobs, options.results) && !batch::same_file(jobs, options.junit),
      fmt::format("{} or {} names the jobs file: give it a file of its own", term("results"), term("junit")));
  return batch::run_all(batch::jobs_file(jobs, options.each.cancel, !options.resume), options);
}

}  // namespace husk
