#include "batch/runner.hpp"

#include <fmt/format.h>

#include "run/environment.hpp"

namespace husk::batch {
namespace {

// Room for ten seconds of quick jobs behind one that runs into the default time limit.
constexpr std::size_t window_items = 4096;
constexpr Size window_size = MiB(32);
// These keep a job in the pool's queue, so that a container never waits for one to be read.
constexpr int spare_workers = 2;

std::size_t weight(const Done& done) {
  std::size_t bytes = done.report.id.size();
  for (const CaseResult& one : done.report.cases) bytes += sizeof one + one.id.size() + one.reason.size();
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
      options_{options.each, options.fail_on},
      wording_(options.wording),
      window_(window_items, window_size) {
  Options& each = options_.each;
  each.observe = each.observe || !options.fail_on.empty();
  each.env.insert(run::buffered_output);
  if (plan.containers > 0) {
    PoolOptions pool = PoolOptions::like(each);
    pool.size = plan.containers;
    if (!plan.streamed) pool.expected_jobs = plan.total;
    pool.preload = options.preload;
    pool.reuse_containers = options.reuse_containers;
    judge_.emplace(pool_.emplace(pool));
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
    const auto place = window_.reserve();
    if (!place) return;
    Done done;
    try {
      if (std::optional<Task> task = feed_.next()) {
        if (!task->kept()) run(*task, done, lock);
        done.report = std::move(task->report);
        done.earlier = std::move(task->earlier);
      } else {
        done.past_last = true;
        window_.close();
      }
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
    Verdict verdict = judge_->run(std::move(task.job), options_, [&] { turn.unlock(); });
    report.passed = verdict.passed;
    report.reason = std::move(verdict.reason);
    report.result = std::move(verdict.result);
    report.cases = std::move(verdict.cases);
  } catch (const Error& error) {
    const bool in_line = error.kind() == ErrorKind::invalid_input;
    report.error = (in_line ? error.after(fmt::format("line {}: ", report.line)) : error).worded(wording_);
    // A job can break its own container every time, and that mustn't keep the rest from running.
    done.no_container = pool_->counts().failed_starts > failed_starts;
  }
}

void Runner::stop() noexcept {
  window_.close();
  feed_.stop();
  const auto close = [this](auto& owner) {
    try {
      if (owner) owner->close();
    } catch (...) {
      cleanup_error_ = std::current_exception();
    }
  };
  close(pool_);
  close(judge_);
  for (std::thread& worker : workers_) worker.join();
  workers_.clear();
  judge_.reset();
  pool_.reset();
}

void Runner::close() {
  stop();
  if (cleanup_error_) std::rethrow_exception(cleanup_error_);
}

}  // namespace husk::batch
