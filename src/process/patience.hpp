#pragma once

#include "process/deadline.hpp"

namespace husk::process {

/// What the slowest transfer that is waited for would take.
inline std::chrono::duration<double> time_to_move(std::size_t bytes) {
  return std::chrono::duration<double>(static_cast<double>(bytes) / (256 * 1024));
}

/// A deadline that moves on by the time for which this process was paused, as by Ctrl-Z, since the other side
/// isn't to blame for that. Ask it at every next_check().
class Patience {
 public:
  explicit Patience(std::chrono::duration<double> span) : end_(after(span)) {}

  bool spent() {
    const Deadline now = Clock::now();
    if (now - asked_ > std::chrono::milliseconds(500)) end_ += now - asked_;
    asked_ = now;
    return now >= end_;
  }

  void extend(std::chrono::duration<double> span) { end_ += std::chrono::ceil<Clock::duration>(span); }

  [[nodiscard]] Deadline end() const { return end_; }

 private:
  Deadline asked_ = Clock::now();
  Deadline end_;
};

}  // namespace husk::process
