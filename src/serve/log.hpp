#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace husk::serve {

/// Lines for stderr. They are dropped once its reader has stalled for a second, or it would stall the server
/// too. Safe among threads.
class Log {
 public:
  void write(std::string_view line);
  /// A message of husk's own.
  void say(std::string_view message);

  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }

 private:
  std::atomic<bool> stalled_ = false;
  std::atomic<std::uint64_t> dropped_ = 0;
};

}  // namespace husk::serve
