#include "text/printable.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/strings.hpp"

namespace husk::text {
namespace {

bool changes_direction(std::string_view character) {
  const auto last = static_cast<unsigned char>(character.back());
  return (character.starts_with("\xe2\x80") && last >= 0xaa && last <= 0xae) ||
         (character.starts_with("\xe2\x81") && last >= 0xa6 && last <= 0xa9);
}

}  // namespace

std::size_t character_length(std::string_view bytes) {
  if (bytes.empty()) return 0;
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (bytes.size() < length) return 0;
  // The second byte's range rules out overlong forms, surrogates and values past U+10FFFF (RFC 3629).
  unsigned low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  unsigned high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  for (const char c : bytes.substr(1, length - 1)) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < low || byte > high) return 0;
    low = 0x80;
    high = 0xbf;
  }
  return length;
}

bool is_utf8(std::string_view bytes) {
  while (const std::size_t length = character_length(bytes)) bytes.remove_prefix(length);
  return bytes.empty();
}

bool is_control(std::string_view character) {
  const auto last = static_cast<unsigned char>(character.back());
  if (character.size() == 1) return last < 0x20 || last == 0x7f;
  return character.front() == '\xc2' && last < 0xa0;
}

std::string printable(std::string_view bytes) {
  std::string line;
  while (!bytes.empty()) {
    const std::size_t length = character_length(bytes);
    const std::string_view character = bytes.substr(0, std::max<std::size_t>(length, 1));
    if (length == 0 || is_control(character) || changes_direction(character)) {
      for (const char c : character) line += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    } else {
      line += character;
    }
    bytes.remove_prefix(character.size());
  }
  return line;
}

std::string quote(std::string_view bytes) {
  constexpr std::size_t most = 200;
  return "'" + printable(bytes.substr(0, most)) + (bytes.size() > most ? "...'" : "'");
}

std::string excerpt(std::string_view bytes) {
  constexpr std::size_t most = 1000;
  std::string joined = bytes.size() > most ? "..." : "";
  for (const std::string_view line :
       split(bytes.substr(bytes.size() - std::min(most, bytes.size())), "\r\n")) {
    if (!joined.empty()) joined += ' ';
    joined += printable(trim(line));
  }
  return joined;
}

}  // namespace husk::text
