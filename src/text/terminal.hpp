#pragma once

#include <string>
#include <string_view>

namespace husk::text {

/// Lets text and colours through to a terminal, and nothing that could write to the clipboard, ask for a
/// reply, or move to another line and paint over it. The output may arrive in pieces of any size.
class TerminalFilter {
 public:
  /// Without `colours`, they are dropped.
  explicit TerminalFilter(bool colours = true) : colours_(colours) {}

  std::string feed(std::string_view bytes);

  /// What was held back as unfinished, and a reset if colours were used.
  std::string finish();

 private:
  bool colours_;
  std::string pending_;
  bool coloured_ = false;
};

}  // namespace husk::text
