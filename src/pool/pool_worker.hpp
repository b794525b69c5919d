#pragma once

#include "pool/job_queue.hpp"
#include "run/sandbox.hpp"

namespace husk::run {

/// One of a pool's places: starts a container, serves jobs with it, removes it, and starts the next.
class PoolWorker {
 public:
  PoolWorker(JobQueue& queue, engine::Spec spec, Seconds start_timeout, Preparation preparation)
      : queue_(queue),
        spec_(std::move(spec)),
        start_timeout_(start_timeout),
        preparation_(std::move(preparation)) {}

  /// Returns when the queue is closed, with the containers that the engine didn't remove when asked.
  std::vector<std::string> work();

 private:
  void serve(Sandbox& sandbox);
  /// Whether the container may be used again.
  bool run_job(Sandbox& sandbox, const TicketPtr& ticket);
  void remove(Sandbox& sandbox);
  void remove_leftovers();

  JobQueue& queue_;
  engine::Spec spec_;
  Seconds start_timeout_;
  Preparation preparation_;
  std::vector<std::string> leftovers_;
};

}  // namespace husk::run
