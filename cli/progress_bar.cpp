#include "progress_bar.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <fmt/format.h>
#include <husk/units.hpp>

#include <cmath>
#include <utility>

#include "process/descriptor.hpp"

namespace husk::cli {
namespace {

std::size_t columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string describe(const Progress& progress, std::string_view unit, Seconds elapsed) {
  constexpr std::size_t width = 20;
  const auto [done, total, resumed, not_passed] = progress;
  const std::string bar(width * done / std::max<std::size_t>(total, 1), '#');
  std::string line = fmt::format("[{:{}}] {}/{}", bar, width, done, total);
  if (done > resumed) {
    const double rate = static_cast<double>(done - resumed) / elapsed.count();
    const long left = std::lround(static_cast<double>(total - done) / rate);
    line +=
        fmt::format("  {:.1f} {}/s  {}:{:02}:{:02} left", rate, unit, left / 3600, left / 60 % 60, left % 60);
  }
  if (not_passed > 0) line += fmt::format("  {} not passed", not_passed);
  return line;
}

}  // namespace

void redraw(const std::string& line) {
  // A line that wrapped couldn't be drawn over.
  process::write_all(STDERR_FILENO, "\r" + line.substr(0, columns() - 1) + "\x1b[K");
}

ProgressBar::ProgressBar(std::string_view unit) : unit_(unit), enabled_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(const Progress& progress) {
  const auto now = Clock::now();
  if (!enabled_ || (drawn_ && now < next_draw_)) return;
  next_draw_ = now + std::chrono::milliseconds(100);
  redraw(describe(progress, unit_, now - start_));
  drawn_ = true;
}

void ProgressBar::erase() {
  if (std::exchange(drawn_, false)) process::write_all(STDERR_FILENO, "\r\x1b[K");
}

}  // namespace husk::cli
