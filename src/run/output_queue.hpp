#pragma once

#include <husk/job.hpp>
#include <husk/result.hpp>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>

namespace husk::run {

enum class Stream { out, err };

/// Carries output from the thread that keeps the deadline to the one that runs the caller's callbacks.
class OutputQueue {
 public:
  explicit OutputQueue(const Handles& handles) : handles_(handles) {}

  [[nodiscard]] bool has_callbacks() const { return handles_.on_out || handles_.on_err; }

  /// `wake` is called after each push that finds the queue empty, and after close(). Set it before either.
  void announce_with(std::function<void()> wake) { wake_ = std::move(wake); }

  void push(Stream stream, std::string_view bytes);
  void close();

  /// The callbacks are far behind, so the script should wait for them.
  [[nodiscard]] bool full() const { return size_ > MiB(16).bytes; }

  /// A callback threw.
  [[nodiscard]] bool abandoned() const { return abandoned_; }

  /// Runs the callbacks until the queue is closed and empty.
  void deliver();
  /// Runs them on what is there now. True if that was the last.
  bool deliver_waiting();

 private:
  const Handles& handles_;
  std::function<void()> wake_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::pair<Stream, std::string>> pieces_;
  std::atomic<std::size_t> size_ = 0;
  std::atomic<bool> abandoned_ = false;
  bool closed_ = false;
};

/// Delivers the output of a run on another thread, and returns its result. If a callback throws, waits for
/// the run to end and rethrows, unless the container couldn't be removed, which matters more.
Result deliver_and_get(OutputQueue& queue, std::future<Result>& result);

}  // namespace husk::run
