#include "mcp/lines.hpp"

#include <utility>

#include "text/strings.hpp"

namespace husk::mcp {

std::vector<Line> LineSplitter::feed(std::string_view bytes) {
  std::vector<Line> lines;
  for (const char byte : bytes) {
    if (byte != '\n') {
      add(byte);
    } else if (auto line = finish()) {
      lines.push_back(std::move(*line));
    }
  }
  return lines;
}

std::optional<Line> LineSplitter::finish() {
  Line line = std::exchange(*this, {}).line_;
  if (!line.too_long && text::trim(line.text).empty()) return std::nullopt;
  return line;
}

void LineSplitter::add(char byte) {
  constexpr std::size_t longest_outline = 4096;
  if (line_.text.size() == max_message_size.bytes) {
    line_.too_long = true;
    line_.text.clear();
  }
  if (!line_.too_long) line_.text += byte;

  const std::size_t depth_before = depth_;
  if (in_string_) {
    in_string_ = escaped_ || byte != '"';
    escaped_ = !escaped_ && byte == '\\';
  } else if (byte == '"') {
    in_string_ = true;
  } else if (byte == '{' || byte == '[') {
    if (++depth_ > max_nesting) line_.too_deep = true;
  } else if ((byte == '}' || byte == ']') && depth_ > 0) {
    --depth_;
  }
  if ((depth_before < 2 || depth_ < 2) && line_.outline.size() < longest_outline) line_.outline += byte;
}

}  // namespace husk::mcp
