#pragma once

#include <husk/pool.hpp>

#include "process/deadline.hpp"

namespace husk::serve {

/// Says whether a job could run, by running one: a container that waits doesn't show that its engine answers.
/// For one thread at a time.
class Health {
 public:
  explicit Health(Pool& pool) : pool_(pool) {}

  /// Blocks for up to 5 s. An answer holds for a while, since anyone may ask and a trial can cost a
  /// container.
  bool could_run_job();

 private:
  bool trial();

  Pool& pool_;
  bool healthy_ = false;
  std::uint64_t failed_starts_ = 0;
  process::Deadline holds_until_;
};

}  // namespace husk::serve
