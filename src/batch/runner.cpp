#include "batch/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "judge/verdict.hpp"
#include "run/environment.hpp"

namespace husk::batch {
namespace {

// Room for ten seconds of quick jobs behind one that runs into the default time limit.
constexpr std::size_t window_items = 4096;
constexpr Size window_size = MiB(32);
// These keep a job in the pool's queue, so that a container never waits for one to be read.
constexpr int spare_workers = 2;

/// `job` laid over what all jobs start from.
Job job_for(BatchJob& job, const Options& each) {
  Job whole = each.job(job.script ? Job::from_file(*job.script) : Job{.code = std::move(job.code)});
  whole.fair_timeout = true;
  if (job.input) whole.input = std::move(*job.input);
  if (job.timeout) whole.timeout = *job.timeout;
  if (job.test) whole.test = std::move(job.test);
  whole.args.insert(whole.args.end(), job.args.begin(), job.args.end());
  for (auto& [name, value] : job.env) whole.env[name] = std::move(value);
  for (auto& [name, content] : job.files) whole.files.push_back({name, std::move(content)});
  return whole;
}

/// What Python can't be given is the job's own failure, as it is under `python3`.
bool is_jobs_failure(const Error& error) {
  constexpr std::array<std::string_view, 4> brought{"code", "test", "args", "env"};
  return error.kind() == ErrorKind::invalid_input && std::ranges::count(brought, error.subject()) > 0;
}

std::size_t weight(const Done& done) {
  std::size_t bytes = done.report.id.size();
  if (const auto& result = done.report.result) {
    bytes += result->out.capacity() + result->err.capacity();
    for (const OutputFile& file : result->files)
      bytes += sizeof file + file.path.size() + file.content.size();
    for (const SkippedFile& file : result->skipped_files) bytes += sizeof file + file.path.size();
  }
  return bytes;
}

}  // namespace

Runner::Runner(Feed& feed, const Plan& plan, const BatchOptions& options)
    : feed_(feed),
      each_(options.each),
      fail_on_(options.fail_on),
      wording_(options.wording),
      left_(plan.total),
      window_(window_items, window_size) {
  each_.observe = each_.observe || !fail_on_.empty();
  each_.env.insert(run::buffered_output);
  if (plan.containers > 0) {
    PoolOptions pool = PoolOptions::like(each_);
    pool.size = plan.containers;
    pool.expected_jobs = plan.total;
    pool.preload = options.preload;
    pool.reuse_containers = options.reuse_containers;
    pool_.emplace(pool);
  }
  try {
    for (int i = 0; i < plan.containers + spare_workers; ++i) workers_.emplace_back([this] { work(); });
  } catch (...) {
    stop();
    throw;
  }
}

void Runner::work() {
  while (true) {
    std::unique_lock lock(feed_mutex_);
    const auto place = left_ > 0 ? window_.reserve() : std::nullopt;
    if (!place) return;
    --left_;
    Done done;
    try {
      Task task = feed_.next();
      if (!task.kept()) run(task, done, lock);
      done.report = std::move(task.report);
      done.earlier = std::move(task.earlier);
    } catch (...) {
      done.failure = std::current_exception();
      window_.close();
    }
    const std::size_t bytes = weight(done);
    window_.fill(*place, std::move(done), bytes);
  }
}

void Runner::run(Task& task, Done& done, std::unique_lock<std::mutex>& turn) {
  add_digest(task);
  JobResult& report = task.report;
  if (report.error) return;
  if (!pool_) throw Error(ErrorKind::invalid_input, "the jobs changed while the batch ran; start it again");
  const std::uint64_t failed_starts = pool_->counts().failed_starts;
  try {
    Job job = job_for(task.job, each_);
    // The verdict needs no more of the job than this.
    const Job limits{.test = job.test ? std::optional("") : std::nullopt,
                     .timeout = job.timeout,
                     .max_output = job.max_output};
    std::future<Result> result = pool_->run_async(std::move(job), each_.handles());
    turn.unlock();
    Result ended = result.get();
    if (const auto error = why_unjudged(ended)) throw Error(*error);
    const auto reason = why_failed(task.job, limits, ended, fail_on_);
    report.result = std::move(ended);
    report.passed = !reason;
    report.reason = reason.value_or("");
  } catch (const Error& error) {
    if (is_jobs_failure(error)) {
      report.result = {.outcome = Outcome::not_started};
      report.reason = error.message([](std::string_view key) { return fmt::format("\"{}\"", key); });
      return;
    }
    const bool in_line = error.kind() == ErrorKind::invalid_input;
    report.error = (in_line ? error.after(fmt::format("line {}: ", report.line)) : error).worded(wording_);
    // A job can break its own container every time, and that mustn't keep the rest from running.
    done.no_container = pool_->counts().failed_starts > failed_starts;
  }
}

void Runner::stop() noexcept {
  window_.close();
  try {
    if (pool_) pool_->close();
  } catch (...) {
    cleanup_error_ = std::current_exception();
  }
  for (std::thread& worker : workers_) worker.join();
  workers_.clear();
  pool_.reset();
}

void Runner::close() {
  stop();
  if (cleanup_error_) std::rethrow_exception(cleanup_error_);
}

}  // namespace husk::batch
