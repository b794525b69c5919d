#include "batch/runner.hpp"

#include <fmt/format.h>

#include "judge/verdict.hpp"

namespace husk::batch {
namespace {

// Room for ten seconds of quick jobs behind one that runs into the default time limit.
constexpr std::size_t window_items = 4096;
constexpr Size window_size = MiB(32);
// These keep a job in the pool's queue, so that a container never waits for one to be read.
constexpr int spare_workers = 2;

Options options_for(BatchJob& job, Options options) {
  if (job.input) options.input = std::move(*job.input);
  if (job.timeout) options.timeout = *job.timeout;
  if (job.test) options.test = std::move(job.test);
  options.args.insert(options.args.end(), job.args.begin(), job.args.end());
  for (auto& [name, value] : job.env) options.env[name] = std::move(value);
  for (auto& [name, content] : job.files)
    options.files.push_back(InputFile::from_memory(name, std::move(content)));
  return options;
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
      left_(plan.total),
      window_(window_items, window_size) {
  each_.observe = each_.observe || !fail_on_.empty();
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
  const Options options = options_for(task.job, each_);
  std::future<Result> result;
  try {
    result = task.job.script ? pool_->detonate_file_async(*task.job.script, options)
                             : pool_->detonate_async(task.job.code, options);
  } catch (const Error& error) {
    report.error = Error(error.kind(), fmt::format("line {}: {}", report.line, error.what()));
    return;
  }
  turn.unlock();
  try {
    report.result = result.get();
  } catch (const Error& error) {
    report.error = error;
    // A job can break its own container every time, and that mustn't keep the rest from running.
    done.no_container = error.kind() != ErrorKind::sandbox_failed;
    return;
  }
  report.error = why_unjudged(*report.result);
  if (report.error) return report.result.reset();
  const auto reason = why_failed(task.job, options, *report.result, fail_on_);
  report.passed = !reason;
  report.reason = reason.value_or("");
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
