#pragma once

#include <husk/units.hpp>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

namespace husk::batch {

/// Puts items that are finished in any order back into the order in which they were begun. Work goes on past
/// a slow item until the finished ones behind it are too many or too large. Safe among threads.
template <class Item>
class Window {
 public:
  Window(std::size_t most_items, Size most_size) : most_items_(most_items), most_bytes_(most_size.bytes) {}

  /// Waits for room, and gives the next place. Gives nothing once the window is closed.
  std::optional<std::size_t> reserve() {
    std::unique_lock lock(mutex_);
    room_.wait(lock, [&] { return closed_ || (slots_.size() < most_items_ && bytes_ < most_bytes_); });
    if (closed_) return std::nullopt;
    slots_.emplace_back();
    return first_ + slots_.size() - 1;
  }

  void fill(std::size_t place, Item item, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    slots_[place - first_] = {std::move(item), bytes};
    bytes_ += bytes;
    if (place == first_) filled_.notify_one();
  }

  /// The next item in order, if it is there within `patience`.
  std::optional<Item> take(std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    if (!filled_.wait_for(lock, patience, [&] { return !slots_.empty() && slots_.front().item; }))
      return std::nullopt;
    std::optional<Item> item = std::move(slots_.front().item);
    bytes_ -= slots_.front().bytes;
    slots_.pop_front();
    ++first_;
    room_.notify_all();
    return item;
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    room_.notify_all();
  }

 private:
  struct Slot {
    std::optional<Item> item{};
    std::size_t bytes = 0;
  };

  std::size_t most_items_;
  std::uint64_t most_bytes_;
  std::mutex mutex_;
  std::condition_variable room_;
  std::condition_variable filled_;
  std::deque<Slot> slots_;
  std::size_t first_ = 0;
  std::uint64_t bytes_ = 0;
  bool closed_ = false;
};

}  // namespace husk::batch
