// Where a pool's jobs wait for its workers, and what each side needs to know of the other.
#pragma once

#include <husk/pool.hpp>

#include <condition_variable>
#include <deque>
#include <mutex>

#include "pool/ticket.hpp"

namespace husk::pool {

class Queue {
 public:
  Queue(std::size_t capacity, std::size_t workers, std::size_t starts_ahead)
      : capacity_(capacity), starts_ahead_(starts_ahead), workers_(workers) {}

  // For callers.

  /// Blocks while the queue is full, if the ticket waits for room.
  void submit(const TicketPtr& ticket);
  void end(Loan& loan);
  /// Waits until all workers are idle, or throws the error of a start that one gives up on meanwhile.
  void await_idle_workers();
  [[nodiscard]] PoolCounts counts() const;
  void close();

  // For workers, which are numbered from 0.

  [[nodiscard]] bool closed() const { return closed_.cancelled(); }

  /// Waits until another container is wanted. False once the queue is closed.
  bool begin_start(std::size_t worker);
  void start_worked(std::size_t worker);

  /// A container didn't start. If that is `lasting`, and so for all workers, the waiting jobs get the error.
  /// Then waits for `pause`, which a new job that has nowhere else to go cuts short.
  void start_failed(std::size_t worker, const std::exception_ptr& error, bool lasting, Seconds pause);

  /// The next job, for a worker with a container that is ready. If the job has a loan, the worker holds that
  /// until release(). Empty if `alive`, which is asked now and then, says that the container has died, or if
  /// the queue was closed.
  TicketPtr take(std::size_t worker, const std::function<bool()>& alive);

  /// The same for the next job of a loan. Empty too once that has ended.
  TicketPtr take(Loan& loan, const std::function<bool()>& alive);
  void release(Loan& loan);

  /// For a job whose container turned out to be dead.
  void put_back(const TicketPtr& ticket);

  /// Ends the waiting jobs that are cancelled, until the queue is closed. It needs a thread of its own.
  void watch_for_cancellation();

 private:
  enum class Activity { starting, idle, lent, resting, pausing };

  struct WorkerState {
    Activity activity = Activity::pausing;
    bool failing = false;
  };

  [[nodiscard]] int count(Activity activity) const;
  void push_front(const TicketPtr& ticket);

  const std::size_t capacity_;
  const CancelToken closed_;

  mutable std::mutex mutex_;
  std::condition_variable job_came_;       ///< For idle workers.
  std::condition_variable loan_changed_;   ///< For workers that hold a loan.
  std::condition_variable room_came_;      ///< For submit().
  std::condition_variable state_changed_;  ///< For all others.
  std::size_t starts_ahead_;               ///< Containers that may still be started with no job waiting.
  std::vector<WorkerState> workers_;
  std::deque<TicketPtr> waiting_;
  int awaiting_ = 0;
  std::uint64_t started_ = 0;
  std::uint64_t failed_starts_ = 0;
  std::exception_ptr lasting_failure_;
};

}  // namespace husk::pool
