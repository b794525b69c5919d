#pragma once

#include <husk/batch.hpp>

#include <chrono>

namespace husk::cli {

/// One line on stderr that is drawn over and over, and erased at the end. Off a terminal it draws nothing.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void show(const BatchSummary& summary);

  /// Makes room for other output. The bar comes back with a later show().
  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  bool enabled_;
  bool drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_ = start_;
};

}  // namespace husk::cli
