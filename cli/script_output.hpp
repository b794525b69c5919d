#pragma once

#include <string>
#include <string_view>

#include "text/terminal.hpp"

namespace husk::cli {

/// Passes one of a script's streams on: exact bytes to a pipe or a file, text and colours to a terminal.
class ScriptOutput {
 public:
  explicit ScriptOutput(int fd);

  void write(std::string_view bytes);
  void finish();

  /// The last few thousand bytes.
  [[nodiscard]] const std::string& tail() const { return tail_; }

  /// Whether a line of husk's on stderr would follow the script's text on the same line.
  [[nodiscard]] bool leaves_line_open(bool goes_to_stderr) const;

 private:
  int fd_;
  bool terminal_;
  text::TerminalFilter filter_;
  std::string tail_;
};

}  // namespace husk::cli
