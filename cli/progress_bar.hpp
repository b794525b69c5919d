#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace husk::cli {

struct Progress {
  std::size_t done = 0;
  std::size_t total = 0;
  std::size_t resumed = 0;  ///< Done before this run, and so no part of its rate.
  std::size_t not_passed = 0;
};

/// Writes over the current line of the terminal on stderr.
void redraw(const std::string& line);

/// One line on stderr that is drawn over and over, and erased at the end. Off a terminal it draws nothing.
class ProgressBar {
 public:
  /// `unit` is what is counted, such as "jobs".
  explicit ProgressBar(std::string_view unit);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void show(const Progress& progress);

  /// Makes room for other output. The bar comes back with a later show().
  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  std::string_view unit_;
  bool enabled_;
  bool drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_ = start_;
};

}  // namespace husk::cli
