#include "run/output_queue.hpp"

#include <husk/error.hpp>

#include <utility>

namespace husk::run {
namespace {

// What a piece costs beyond its bytes, so that a flood of tiny ones fills the queue too.
constexpr std::size_t overhead = 64;

}  // namespace

void OutputQueue::push(Stream stream, std::string_view bytes) {
  if (bytes.empty() || abandoned_ || !(stream == Stream::out ? handles_.on_out : handles_.on_err)) return;
  const std::scoped_lock lock(mutex_);
  pieces_.emplace_back(stream, bytes);
  size_ += bytes.size() + overhead;
  changed_.notify_one();
  if (wake_ && pieces_.size() == 1) wake_();
}

void OutputQueue::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_one();
  if (wake_) wake_();
}

void OutputQueue::deliver() {
  while (!deliver_waiting()) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closed_ || !pieces_.empty(); });
  }
}

bool OutputQueue::deliver_waiting() {
  std::unique_lock lock(mutex_);
  auto pieces = std::exchange(pieces_, {});
  const bool last = closed_;
  lock.unlock();
  try {
    for (; !pieces.empty(); pieces.pop_front()) {
      const auto& [stream, bytes] = pieces.front();
      size_ -= bytes.size() + overhead;
      (stream == Stream::out ? handles_.on_out : handles_.on_err)(bytes);
    }
  } catch (...) {
    abandoned_ = true;
    throw;
  }
  return last;
}

Result deliver_and_get(OutputQueue& queue, std::future<Result>& result) {
  try {
    queue.deliver();
  } catch (...) {
    try {
      result.get();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cleanup_failed) throw;
    }
    throw;
  }
  return result.get();
}

}  // namespace husk::run
