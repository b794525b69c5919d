#pragma once

#include <husk/pool.hpp>

#include <atomic>

#include "process/deadline.hpp"

namespace husk::serve {

/// Says whether a job could run, by running one: a container that waits doesn't show that its engine answers.
class Health {
 public:
  /// `tell` gets the cause each time that the server becomes unwell.
  Health(Pool& pool, std::function<void(const Error&)> tell) : pool_(pool), tell_(std::move(tell)) {}

  /// For one thread at a time. Blocks for up to 5 s. An answer holds for a while, since anyone may ask and a
  /// trial can cost a container.
  bool could_run_job();

  /// A client's job has got its result, which is as good as a trial. For any thread.
  void note_result() { last_result_ = process::Clock::now(); }

 private:
  bool trial();

  Pool& pool_;
  std::function<void(const Error&)> tell_;
  bool healthy_ = true;
  std::uint64_t failed_starts_ = 0;
  process::Deadline holds_until_;
  std::atomic<process::Deadline> last_result_{};
};

}  // namespace husk::serve
