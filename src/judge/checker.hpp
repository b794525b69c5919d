// Runs jobs' checkers, in a pool that no program gets into.
#pragma once

#include <husk/pool.hpp>

#include <condition_variable>
#include <mutex>

#include "judge/compare.hpp"

namespace husk::judge {

/// Thrown where a job was cancelled, and so has no verdict.
struct Cancelled : std::exception {};

/// The pool, which is made for the first checker. Safe among threads.
class Checkers {
 public:
  explicit Checkers(const PoolOptions& programs);

  /// Throws cleanup_failed.
  void close();

 private:
  friend class Checker;

  PoolOptions options_;
  std::mutex mutex_;
  std::condition_variable place_freed_;
  int free_places_;
  bool closed_ = false;
  std::optional<Pool> pool_;
};

/// One job's checker.
///
/// It has to be made before the job borrows a container for its program. It then waits for a place among the
/// checkers, so that no job holds a program's container while it waits for another job's checker to end.
class Checker {
 public:
  Checker(Checkers& checkers, const std::string& source, Seconds timeout, const CancelToken& cancel);
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;
  ~Checker();

  /// Throws invalid_input if the checker neither accepts nor rejects.
  Fault decide(std::string input, std::string expected, std::string actual);

 private:
  Checkers& checkers_;
  Job job_;
  CancelToken cancel_;
  std::optional<Lease> lease_;
};

}  // namespace husk::judge
