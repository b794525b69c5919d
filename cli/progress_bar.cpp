#include "progress_bar.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <fmt/format.h>

#include <cmath>

#include "process/descriptor.hpp"

namespace husk::cli {
namespace {

std::size_t columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string describe(const BatchSummary& summary, Seconds elapsed) {
  constexpr std::size_t width = 20;
  const std::size_t done = summary.total - summary.unfinished();
  const std::string bar(width * done / std::max<std::size_t>(summary.total, 1), '#');
  std::string line = fmt::format("[{:{}}] {}/{}", bar, width, done, summary.total);
  if (done > summary.resumed) {
    const double rate = static_cast<double>(done - summary.resumed) / elapsed.count();
    const long left = std::lround(static_cast<double>(summary.unfinished()) / rate);
    line += fmt::format("  {:.1f} jobs/s  {}:{:02}:{:02} left", rate, left / 3600, left / 60 % 60, left % 60);
  }
  if (done > summary.passed) line += fmt::format("  {} not passed", done - summary.passed);
  return line;
}

}  // namespace

ProgressBar::ProgressBar() : enabled_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(const BatchSummary& summary) {
  const auto now = Clock::now();
  if (!enabled_ || (drawn_ && now < next_draw_)) return;
  next_draw_ = now + std::chrono::milliseconds(100);
  // A line that wrapped couldn't be drawn over.
  process::write_all(STDERR_FILENO,
                     "\r" + describe(summary, now - start_).substr(0, columns() - 1) + "\x1b[K");
  drawn_ = true;
}

void ProgressBar::erase() {
  if (std::exchange(drawn_, false)) process::write_all(STDERR_FILENO, "\r\x1b[K");
}

}  // namespace husk::cli
