#include "build_steps.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <utility>

#include "console.hpp"
#include "process/descriptor.hpp"
#include "progress_bar.hpp"

namespace husk::cli {

namespace {

class StepLine {
 public:
  StepLine() = default;
  StepLine(const StepLine&) = delete;
  StepLine& operator=(const StepLine&) = delete;
  ~StepLine() { end(); }

  void show(std::string_view line);

  /// Makes room for other output.
  void end() {
    if (std::exchange(open_, false)) process::write_all(STDERR_FILENO, "\n");
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool terminal_ = isatty(STDERR_FILENO) != 0;
  bool open_ = false;
  std::string step_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point logged_ = start_;
};

void StepLine::show(std::string_view line) {
  constexpr std::chrono::seconds quiet(10);
  const auto now = Clock::now();
  const std::string_view step = line.substr(0, line.find(':'));
  const bool is_new = std::exchange(step_, step) != step;
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(now - start_).count();
  const std::string timed = fmt::format("[{}:{:02}] {}", seconds / 60, seconds % 60, line);
  if (terminal_) {
    if (is_new) end();
    redraw("husk: " + timed);
    open_ = true;
  } else if (now - (is_new ? start_ : logged_) >= quiet) {
    say(timed);
    logged_ = now;
  }
}

}  // namespace

BuiltImage build_showing_steps(ImageOptions options) {
  StepLine steps;
  options.on_progress = [&](std::string_view line) { steps.show(line); };
  options.on_notice = [&](std::string_view line) {
    steps.end();
    say(line);
  };
  return build_image(options);
}

}  // namespace husk::cli
