#include "mcp/shorten.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::mcp {
namespace {

struct Character {
  std::string_view shown;
  std::size_t length;  ///< In the original.
  std::size_t cost;    ///< In JSON.
};

Character first_of(std::string_view bytes) {
  const std::size_t length = text::character_length(bytes);
  if (length == 0) return {"\xef\xbf\xbd", 1, 3};
  const std::string_view shown = bytes.substr(0, length);
  if (text::contains("\"\\\b\f\n\r\t", shown)) return {shown, 1, 2};
  return {shown, length, text::is_control(shown) ? 6 : length};
}

/// Removes from the front of `bytes` what fits in `room`, and returns it.
std::string take_head(std::string_view& bytes, std::size_t room) {
  std::string head;
  while (!bytes.empty()) {
    const Character next = first_of(bytes);
    if (next.cost > room) break;
    room -= next.cost;
    head += next.shown;
    bytes.remove_prefix(next.length);
  }
  return head;
}

std::string_view tail_of(std::string_view bytes, std::size_t room) {
  // No byte costs less than 1. The 3 more may be the end of a split character, and never fit.
  bytes.remove_prefix(bytes.size() - std::min(bytes.size(), room + 3));
  std::size_t cost = 0;
  for (std::string_view rest = bytes; !rest.empty();) {
    const Character next = first_of(rest);
    cost += next.cost;
    rest.remove_prefix(next.length);
  }
  while (cost > room) {
    const Character next = first_of(bytes);
    cost -= next.cost;
    bytes.remove_prefix(next.length);
  }
  return bytes;
}

}  // namespace

Shortened shorten(std::string_view bytes, std::size_t room) {
  std::string_view rest = bytes;
  if (std::string whole = take_head(rest, room); rest.empty()) return {std::move(whole)};
  const std::string head = take_head(bytes, room / 2);
  std::string_view tail = tail_of(bytes, room / 2);
  const std::size_t omitted = bytes.size() - tail.size();
  return {fmt::format("{}\n[... {} bytes omitted ...]\n{}", head, omitted, take_head(tail, room)), omitted};
}

}  // namespace husk::mcp
