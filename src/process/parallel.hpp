#pragma once

#include <husk/cancel.hpp>

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <vector>

namespace husk::process {

/// Calls `work` with each index below `count`, on up to `at_once` threads. No call starts after one has
/// thrown or `cancel` is cancelled. An exception is passed on once the calls under way have ended.
inline void in_parallel(std::size_t count, std::size_t at_once, const std::function<void(std::size_t)>& work,
                        const CancelToken& cancel = {}) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    try {
      for (std::size_t index = 0; !cancel.cancelled() && (index = next++) < count;) work(index);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> workers(std::min(count, at_once));
  for (auto& worker : workers) worker = std::async(std::launch::async, take_turns);
  for (auto& worker : workers) worker.get();
}

}  // namespace husk::process
