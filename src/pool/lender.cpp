#include "pool/lender.hpp"

#include <fmt/format.h>

#include "run/tables.hpp"

namespace husk::pool {

Lender::Lender(Recipe recipe, const PoolOptions& options)
    : recipe_(std::move(recipe)),
      queue_(options.max_queue, static_cast<std::size_t>(options.size),
             options.expected_jobs.value_or(SIZE_MAX)) {
  run::make_tables();
  try {
    for (std::size_t number = 0; std::cmp_less(number, options.size); ++number)
      workers_.push_back(std::async(std::launch::async, &Worker::work, Worker(queue_, number, recipe_)));
    watcher_ = std::async(std::launch::async, &Queue::watch_for_cancellation, &queue_);
    // A sweep that fails is left for the next one, so nobody asks for this result.
    sweeper_ = std::async(std::launch::async, &engine::Driver::sweep, &recipe_.driver);
  } catch (const std::system_error& error) {
    close();
    throw Error(ErrorKind::sandbox_failed,
                fmt::format("can't start the pool's threads ({}): lower {}", error.what(), term("size")));
  }
}

Lender::~Lender() {
  try {
    close();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): see the declaration
  }
}

Result Lender::run(const TicketPtr& ticket) {
  std::future<Result> result = ticket->promise.get_future();
  queue_.submit(ticket);
  return ticket->task.output.has_callbacks() ? run::deliver_and_get(ticket->task.output, result)
                                             : result.get();
}

std::unique_ptr<run::Sandbox> Lender::take_container(const TicketPtr& ticket) {
  const PoolCounts counts = queue_.counts();
  if (std::cmp_less_equal(counts.idle, counts.waiting)) return nullptr;
  ticket->takes_container = true;
  run(ticket);
  return std::move(ticket->taken);
}

std::future<Result> Lender::run_async(const TicketPtr& ticket) {
  std::future<Result> result = ticket->promise.get_future();
  queue_.submit(ticket);
  if (!ticket->task.output.has_callbacks()) return result;
  return std::async(std::launch::async, [ticket, result = std::move(result)]() mutable {
    return run::deliver_and_get(ticket->task.output, result);
  });
}

PendingJob Lender::submit(const TicketPtr& ticket, std::function<void()> wake) {
  PendingJob pending(ticket);
  ticket->task.output.announce_with(std::move(wake));
  ticket->waits_for_room = false;
  queue_.submit(ticket);
  return pending;
}

void Lender::close() {
  queue_.close();
  const std::scoped_lock lock(closing_);
  std::vector<std::string> leftovers;
  for (auto& worker : std::exchange(workers_, {})) {
    for (std::string& name : worker.get()) leftovers.push_back(std::move(name));
  }
  recipe_.driver.remove_all(leftovers);
}

}  // namespace husk::pool
