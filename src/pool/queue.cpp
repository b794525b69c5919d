#include "pool/queue.hpp"

#include <algorithm>

#include "process/deadline.hpp"

namespace husk::pool {
namespace {

using namespace std::chrono_literals;

constexpr auto cancellation_check = 25ms;
constexpr auto liveness_check = 250ms;
constexpr auto shortest_pause = 100ms;

}  // namespace

void Queue::submit(const TicketPtr& ticket) {
  ticket->task.pool_closed = closed_;
  std::unique_lock lock(mutex_);
  if (ticket->loan && ticket->loan->held && !ticket->task.cancelled()) {
    ticket->loan->next = ticket;
    loan_changed_.notify_all();
    return;
  }
  while (ticket->waits_for_room && !ticket->task.cancelled() && waiting_.size() >= capacity_)
    room_came_.wait_for(lock, cancellation_check);
  if (ticket->task.cancelled()) {
    ticket->cancel();
    return;
  }
  waiting_.push_back(ticket);
  const bool may_need_start = count(Activity::resting) + count(Activity::pausing) > 0;
  const bool first = waiting_.size() == 1 && count(Activity::idle) == 0;
  lock.unlock();
  job_came_.notify_one();
  if (may_need_start || first) state_changed_.notify_all();
}

void Queue::end(Loan& loan) {
  const std::scoped_lock lock(mutex_);
  loan.ended = true;
  loan_changed_.notify_all();
}

void Queue::await_idle_workers() {
  std::unique_lock lock(mutex_);
  const std::exception_ptr before = lasting_failure_;
  ++awaiting_;
  state_changed_.wait(lock, [&] {
    const bool settled = count(Activity::idle) + count(Activity::resting) == std::ssize(workers_);
    return (settled && waiting_.empty()) || lasting_failure_ != before || closed();
  });
  --awaiting_;
  if (lasting_failure_ != before) std::rethrow_exception(lasting_failure_);
}

PoolCounts Queue::counts() const {
  const std::scoped_lock lock(mutex_);
  return {.starting = count(Activity::starting),
          .idle = count(Activity::idle),
          .lent = count(Activity::lent),
          .waiting = waiting_.size(),
          .started = started_,
          .failed_starts = failed_starts_};
}

void Queue::close() {
  const std::scoped_lock lock(mutex_);
  closed_.cancel();
  for (const TicketPtr& ticket : std::exchange(waiting_, {})) ticket->cancel();
  job_came_.notify_all();
  loan_changed_.notify_all();
  state_changed_.notify_all();
}

bool Queue::begin_start(std::size_t worker) {
  std::unique_lock lock(mutex_);
  workers_[worker].activity = Activity::resting;
  const auto wanted = [this] {
    return closed() || starts_ahead_ > 0 ||
           std::ssize(waiting_) > count(Activity::starting) + count(Activity::idle);
  };
  if (!wanted()) state_changed_.notify_all();
  while (!state_changed_.wait_for(lock, liveness_check, wanted)) {
  }
  if (closed()) return false;
  workers_[worker].activity = Activity::starting;
  if (starts_ahead_ > 0) --starts_ahead_;
  return true;
}

void Queue::start_worked(std::size_t worker) {
  const std::scoped_lock lock(mutex_);
  workers_[worker].failing = false;
  ++started_;
}

void Queue::start_failed(std::size_t worker, const std::exception_ptr& error, bool lasting, Seconds pause) {
  std::unique_lock lock(mutex_);
  workers_[worker] = {Activity::pausing, lasting};
  ++failed_starts_;
  if (starts_ahead_ < SIZE_MAX && !lasting) ++starts_ahead_;
  if (lasting) lasting_failure_ = error;
  const auto hopeless = [this] {
    return std::ranges::all_of(
        workers_, [](const WorkerState& one) { return one.failing || one.activity == Activity::resting; });
  };
  if (hopeless()) {
    for (const TicketPtr& ticket : std::exchange(waiting_, {})) ticket->fail(error);
  }
  state_changed_.notify_all();
  const process::Deadline end = process::after(pause);
  state_changed_.wait_for(lock, shortest_pause, [this] { return closed(); });
  state_changed_.wait_until(lock, end, [&] { return closed() || (hopeless() && !waiting_.empty()); });
}

TicketPtr Queue::take(std::size_t worker, const std::function<bool()>& alive) {
  std::unique_lock lock(mutex_);
  workers_[worker].activity = Activity::idle;
  while (!closed() && alive()) {
    if (!waiting_.empty()) {
      TicketPtr ticket = std::move(waiting_.front());
      waiting_.pop_front();
      workers_[worker].activity = Activity::lent;
      if (ticket->loan) ticket->loan->held = true;
      room_came_.notify_one();
      return ticket;
    }
    if (awaiting_ > 0) state_changed_.notify_all();
    job_came_.wait_for(lock, liveness_check);
  }
  workers_[worker].activity = Activity::pausing;
  // This worker may have been the one that was woken for a job.
  job_came_.notify_one();
  return nullptr;
}

TicketPtr Queue::take(Loan& loan, const std::function<bool()>& alive) {
  std::unique_lock lock(mutex_);
  while (!closed() && !loan.ended && alive()) {
    if (loan.next) return std::exchange(loan.next, {});
    loan_changed_.wait_for(lock, liveness_check);
  }
  return nullptr;
}

void Queue::release(Loan& loan) {
  const std::scoped_lock lock(mutex_);
  loan.held = false;
  if (loan.next) push_front(std::exchange(loan.next, {}));
}

void Queue::put_back(const TicketPtr& ticket) {
  const std::scoped_lock lock(mutex_);
  if (ticket->loan) {
    ticket->loan->next = ticket;  // Until release(), so that no two workers hold one loan.
  } else {
    push_front(ticket);
  }
}

void Queue::watch_for_cancellation() {
  std::unique_lock lock(mutex_);
  while (!closed()) {
    state_changed_.wait_for(lock, waiting_.empty() ? liveness_check : cancellation_check);
    std::erase_if(waiting_, [](const TicketPtr& ticket) {
      const bool cancelled = ticket->task.cancelled();
      if (cancelled) ticket->cancel();
      return cancelled;
    });
  }
}

int Queue::count(Activity activity) const {
  return static_cast<int>(std::ranges::count(workers_, activity, &WorkerState::activity));
}

void Queue::push_front(const TicketPtr& ticket) {
  if (closed()) {
    ticket->cancel();
    return;
  }
  waiting_.push_front(ticket);
  job_came_.notify_one();
  state_changed_.notify_all();
}

}  // namespace husk::pool
