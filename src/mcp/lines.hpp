// The stdio transport's framing: one JSON message on each line.
#pragma once

#include <husk/units.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace husk::mcp {

inline constexpr Size max_message_size = MiB(4);
inline constexpr std::size_t max_nesting = 64;

struct Line {
  std::string text{};  ///< Empty if it is too long.
  /// The text with its inner objects and arrays emptied. A message that is refused unread still shows its id
  /// here, and without that the client would wait for ever. Some clients write the id last.
  std::string outline{};
  bool too_long = false;
  bool too_deep = false;
};

/// Holds at most max_message_size, however long a line is. Blank lines are dropped.
class LineSplitter {
 public:
  std::vector<Line> feed(std::string_view bytes);

  /// Ends the line under way, as a newline does.
  std::optional<Line> finish();

 private:
  void add(char byte);

  Line line_;
  std::size_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace husk::mcp
