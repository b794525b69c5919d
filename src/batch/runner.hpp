#pragma once

#include <husk/pool.hpp>

#include <thread>

#include "batch/plan.hpp"
#include "batch/window.hpp"

namespace husk::batch {

struct Done {
  JobResult report{};
  std::optional<StoredRecord> earlier{};
  bool no_container = false;     ///< The error is that none would start, so later jobs will have it too.
  std::exception_ptr failure{};  ///< The batch can't go on.
  bool past_last = false;        ///< This is no job: there are no more.
};

/// Keeps a pool fed from threads of its own, and gives the jobs' ends back in input order.
class Runner {
 public:
  Runner(Feed& feed, const Plan& plan, const BatchOptions& options);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner() { stop(); }

  std::optional<Done> take(std::chrono::milliseconds patience) { return window_.take(patience); }

  /// Ends the running jobs and removes the containers. Throws cleanup_failed.
  void close();

 private:
  void work();
  /// Gives up `turn` once the job is in the pool's queue, so that jobs start in input order.
  void run(Task& task, Done& done, std::unique_lock<std::mutex>& turn);
  void stop() noexcept;

  Feed& feed_;
  JudgeOptions options_;
  const Wording& wording_;
  std::mutex feed_mutex_;
  std::optional<Pool> pool_;
  std::optional<Judge> judge_;
  Window<Done> window_;
  std::vector<std::thread> workers_;
  std::exception_ptr cleanup_error_;
};

}  // namespace husk::batch
