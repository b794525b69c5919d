// Where a pool's jobs wait for its workers, and what each side needs to know of the other.
#pragma once

#include <husk/error.hpp>
#include <husk/result.hpp>

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>

#include "process/deadline.hpp"
#include "run/job.hpp"

namespace husk::run {

/// A job that owns its options, and the promise of its result.
struct Ticket {
  Ticket(Script script, Options job_options, const engine::Spec& spec)
      : options(std::move(job_options)), job(std::move(script), options, spec) {}

  void finish(Result result);
  void fail(const std::exception_ptr& error);

  const Options options;
  Job job;
  std::promise<Result> promise;
  bool retried = false;
};

using TicketPtr = std::shared_ptr<Ticket>;

class JobQueue {
 public:
  JobQueue(std::size_t capacity, int workers, std::size_t starts_ahead)
      : capacity_(capacity), workers_(workers), starts_ahead_(starts_ahead) {}

  // For callers.

  /// Blocks while the queue is full.
  void submit(const TicketPtr& ticket);
  /// Waits until all workers are idle, or throws the error of a start that fails meanwhile.
  void await_idle_workers();
  void close();

  // For workers.

  [[nodiscard]] bool closed() const { return closed_.cancelled(); }

  /// Waits until another container is wanted. False once the queue is closed. Call end_start() afterwards.
  bool begin_start();
  void end_start();

  /// The next job, for a worker with a container that is ready. Empty if `alive`, which is asked now and
  /// then, says that the container has died, or if the queue was closed.
  TicketPtr take(const std::function<bool()>& alive);

  /// For a job whose container turned out to be dead.
  void put_back(const TicketPtr& ticket);

  /// A worker's starts have begun to fail (+1), or work again (-1).
  void count_failing(int change);

  /// A container didn't start. If that is so for all workers, the waiting jobs get the error. Then waits for
  /// `pause`, which a new job that has nowhere else to go cuts short.
  void report_failure(const std::exception_ptr& error, Seconds pause);

  /// Ends the waiting jobs that are cancelled, until the queue is closed. It needs a thread of its own.
  void watch_for_cancellation();

 private:
  const std::size_t capacity_;
  const int workers_;
  const CancelToken closed_;

  std::size_t starts_ahead_;  ///< Containers that may still be started with no job waiting for them.

  std::mutex mutex_;
  std::condition_variable job_came_;       ///< For idle workers.
  std::condition_variable room_came_;      ///< For submit().
  std::condition_variable state_changed_;  ///< For all others.
  std::deque<TicketPtr> waiting_;
  int failing_ = 0;
  int idle_ = 0;
  int starting_ = 0;
  int resting_ = 0;
  int awaiting_ = 0;
  std::uint64_t failures_ = 0;
  std::exception_ptr last_failure_;
};

}  // namespace husk::run
