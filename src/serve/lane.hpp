#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <set>
#include <thread>

#include "serve/http/server.hpp"

namespace husk::serve {

/// A bounded queue of requests before a bounded number of threads, which start when they are first needed.
class Lane {
 public:
  struct Task {
    std::shared_ptr<http::Exchange> exchange;
    /// Finishes the exchange, at once if that is cancelled.
    std::function<void()> work;
    /// Tasks with the same key run one after another, so that they can't take up all threads.
    std::string key{};
  };

  Lane(int threads, int capacity)
      : most_threads_(static_cast<std::size_t>(threads)), capacity_(static_cast<std::size_t>(capacity)) {}
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  /// Waits for all tasks.
  ~Lane();

  /// Throws a Refusal with 429 if the queue is full.
  void add(Task task);
  [[nodiscard]] std::size_t waiting() const;

 private:
  void work();
  void drop_cancelled();

  const std::size_t most_threads_;
  const std::size_t capacity_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  std::set<std::string> busy_keys_;
  std::size_t running_ = 0;
  bool closed_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace husk::serve
