#include "serve/lane.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace husk::serve {

Lane::~Lane() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  lock.unlock();
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Lane::add(Task task) {
  std::unique_lock lock(mutex_);
  const auto full = [this] { return tasks_.size() + running_ >= capacity_ + most_threads_; };
  if (full()) drop_cancelled();
  if (full())
    throw http::Refusal(429, fmt::format("the queue is full, with {} requests: try again", capacity_));
  try {
    if (tasks_.size() + running_ >= threads_.size() && threads_.size() < most_threads_)
      threads_.emplace_back([this] { work(); });
  } catch (const std::system_error& error) {
    if (threads_.empty()) throw http::Refusal(503, fmt::format("can't start a thread: {}", error.what()));
  }
  tasks_.push_back(std::move(task));
  lock.unlock();
  changed_.notify_one();
}

std::size_t Lane::waiting() const {
  const std::scoped_lock lock(mutex_);
  return tasks_.size();
}

void Lane::drop_cancelled() {
  std::erase_if(tasks_, [](const Task& task) {
    const bool cancelled = task.exchange->cancel.cancelled();
    if (cancelled) task.work();
    return cancelled;
  });
}

void Lane::work() {
  std::unique_lock lock(mutex_);
  while (!closed_ || !tasks_.empty()) {
    const auto next =
        std::ranges::find_if(tasks_, [this](const Task& task) { return !busy_keys_.contains(task.key); });
    if (next == tasks_.end()) {
      changed_.wait(lock);
      continue;
    }
    Task task = std::move(*next);
    tasks_.erase(next);
    if (!task.key.empty()) busy_keys_.insert(task.key);
    ++running_;
    lock.unlock();
    std::exchange(task.work, {})();
    lock.lock();
    --running_;
    if (busy_keys_.erase(task.key) > 0) changed_.notify_all();
  }
}

}  // namespace husk::serve
