#pragma once

#include "pool/worker.hpp"

namespace husk::pool {

/// A pool's threads and their queue, on any engine. Safe among threads.
class Lender {
 public:
  /// `options` gives the numbers. Throws sandbox_failed if the threads can't be started.
  Lender(Recipe recipe, const PoolOptions& options);
  Lender(const Lender&) = delete;
  Lender& operator=(const Lender&) = delete;
  /// Calls close(), and drops its error.
  ~Lender();

  [[nodiscard]] Queue& queue() { return queue_; }

  /// Runs the job's callbacks on this thread.
  Result run(const TicketPtr& ticket);
  std::future<Result> run_async(const TicketPtr& ticket);
  PendingJob submit(const TicketPtr& ticket, std::function<void()> wake);

  /// Takes an idle container out of the pool, with a ticket whose job isn't run. Null if there is none.
  std::unique_ptr<run::Sandbox> take_container(const TicketPtr& ticket);

  /// Throws cleanup_failed.
  void close();

 private:
  const Recipe recipe_;
  Queue queue_;
  std::mutex closing_;
  std::vector<std::future<std::vector<std::string>>> workers_;
  std::future<void> watcher_;
  std::future<void> sweeper_;
};

}  // namespace husk::pool
