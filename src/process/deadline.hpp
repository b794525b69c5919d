#pragma once

#include <algorithm>
#include <chrono>

namespace husk::process {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;

inline Deadline after(std::chrono::duration<double> span) {
  return Clock::now() + std::chrono::ceil<Clock::duration>(span);
}

inline bool passed(Deadline deadline) {
  return Clock::now() >= deadline;
}

/// When a wait must end so that its caller can look at a cancellation flag.
inline Deadline next_check(Deadline deadline) {
  return std::min(deadline, after(std::chrono::milliseconds(25)));
}

}  // namespace husk::process
