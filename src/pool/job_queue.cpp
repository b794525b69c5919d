#include "pool/job_queue.hpp"

namespace husk::run {
namespace {

using namespace std::chrono_literals;

constexpr auto cancellation_check = 25ms;
constexpr auto liveness_check = 250ms;
constexpr auto shortest_pause = 100ms;

}  // namespace

void Ticket::finish(Result result) {
  promise.set_value(std::move(result));
  job.output.close();
}

void Ticket::fail(const std::exception_ptr& error) {
  promise.set_exception(error);
  job.output.close();
}

void JobQueue::submit(const TicketPtr& ticket) {
  ticket->job.pool_closed = closed_;
  std::unique_lock lock(mutex_);
  while (!ticket->job.cancelled() && waiting_.size() >= capacity_)
    room_came_.wait_for(lock, cancellation_check);
  if (ticket->job.cancelled()) {
    ticket->finish({.outcome = Outcome::cancelled});
    return;
  }
  waiting_.push_back(ticket);
  const bool has_to_wait = std::ssize(waiting_) > idle_;
  lock.unlock();
  job_came_.notify_one();
  if (has_to_wait) state_changed_.notify_all();
}

void JobQueue::await_idle_workers() {
  std::unique_lock lock(mutex_);
  const std::uint64_t failures = failures_;
  ++awaiting_;
  state_changed_.wait(lock, [&] {
    return (idle_ + resting_ == workers_ && waiting_.empty()) || failures_ > failures || closed();
  });
  --awaiting_;
  if (failures_ > failures) std::rethrow_exception(last_failure_);
}

void JobQueue::close() {
  const std::scoped_lock lock(mutex_);
  closed_.cancel();
  for (const TicketPtr& ticket : std::exchange(waiting_, {})) ticket->finish({.outcome = Outcome::cancelled});
  job_came_.notify_all();
  state_changed_.notify_all();
}

bool JobQueue::begin_start() {
  std::unique_lock lock(mutex_);
  ++resting_;
  const auto wanted = [this] {
    return closed() || starts_ahead_ > 0 || std::ssize(waiting_) > starting_ + idle_;
  };
  if (!wanted()) state_changed_.notify_all();
  while (!state_changed_.wait_for(lock, liveness_check, wanted)) {
  }
  --resting_;
  ++starting_;
  if (starts_ahead_ > 0) --starts_ahead_;
  return !closed();
}

void JobQueue::end_start() {
  const std::scoped_lock lock(mutex_);
  --starting_;
}

TicketPtr JobQueue::take(const std::function<bool()>& alive) {
  std::unique_lock lock(mutex_);
  while (!closed() && alive()) {
    if (!waiting_.empty()) {
      TicketPtr ticket = std::move(waiting_.front());
      waiting_.pop_front();
      room_came_.notify_one();
      return ticket;
    }
    ++idle_;
    if (awaiting_ > 0) state_changed_.notify_all();
    job_came_.wait_for(lock, liveness_check);
    --idle_;
  }
  // This worker may have been the one that was woken for a job.
  job_came_.notify_one();
  return nullptr;
}

void JobQueue::put_back(const TicketPtr& ticket) {
  const std::scoped_lock lock(mutex_);
  if (closed()) {
    ticket->finish({.outcome = Outcome::cancelled});
    return;
  }
  waiting_.push_front(ticket);
  job_came_.notify_one();
  state_changed_.notify_all();
}

void JobQueue::count_failing(int change) {
  const std::scoped_lock lock(mutex_);
  failing_ += change;
}

void JobQueue::report_failure(const std::exception_ptr& error, Seconds pause) {
  std::unique_lock lock(mutex_);
  ++failures_;
  last_failure_ = error;
  if (failing_ + resting_ >= workers_) {
    for (const TicketPtr& ticket : std::exchange(waiting_, {})) ticket->fail(error);
  }
  state_changed_.notify_all();
  const process::Deadline end = process::after(pause);
  state_changed_.wait_for(lock, shortest_pause, [this] { return closed(); });
  state_changed_.wait_until(lock, end,
                            [this] { return closed() || (failing_ == workers_ && !waiting_.empty()); });
}

void JobQueue::watch_for_cancellation() {
  std::unique_lock lock(mutex_);
  while (!closed()) {
    state_changed_.wait_for(lock, waiting_.empty() ? liveness_check : cancellation_check);
    std::erase_if(waiting_, [](const TicketPtr& ticket) {
      const bool cancelled = ticket->job.cancelled();
      if (cancelled) ticket->finish({.outcome = Outcome::cancelled});
      return cancelled;
    });
  }
}

}  // namespace husk::run
