#pragma once

#include <string>
#include <string_view>

namespace husk::mcp {

struct Shortened {
  std::string text;         ///< Valid UTF-8, with U+FFFD for the bytes that weren't.
  std::size_t omitted = 0;  ///< Bytes of the original, which a marker in the middle of the text stands for.
};

/// Keeps the head and the tail, which together take at most `room` bytes as a JSON string.
Shortened shorten(std::string_view bytes, std::size_t room);

}  // namespace husk::mcp
