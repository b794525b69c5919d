#include "audit/line_hashes.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <unordered_map>

#include "text/printable.hpp"

namespace husk::audit {
namespace {

/// Takes one character off UTF-8 text. What is invalid becomes U+FFFD.
std::uint32_t take_character(std::string_view& bytes) {
  const std::size_t length = static_cast<unsigned char>(bytes[0]) < 0x80 ? 1 : text::character_length(bytes);
  std::uint32_t code = static_cast<unsigned char>(bytes[0]) & (length > 1 ? 0x7fU >> length : 0x7fU);
  for (std::size_t index = 1; index < length; ++index)
    code = code << 6U | (static_cast<unsigned char>(bytes[index]) & 0x3fU);
  bytes.remove_prefix(length == 0 ? 1 : length);
  return length == 0 ? 0xfffd : code;
}

std::u16string hashed_units(std::string_view file) {
  std::u16string units;
  for (std::uint32_t previous = 0; !file.empty();) {
    const std::uint32_t code = take_character(file);
    if (code > 0xffff) {
      units += static_cast<char16_t>(0xd7c0 + (code >> 10U));
      units += static_cast<char16_t>(0xdc00 + (code & 0x3ffU));
    } else if (code != ' ' && code != '\t' && (code != '\n' || previous != '\r')) {
      units += static_cast<char16_t>(code == '\r' ? '\n' : code);
    }
    previous = code;
  }
  return units + u'\xffff';
}

}  // namespace

std::vector<std::string> line_hashes(std::string_view file) {
  constexpr std::size_t window = 100;
  const std::u16string units = hashed_units(file);
  std::vector<std::string> hashes;
  std::unordered_map<std::uint64_t, int> repeats;
  for (std::size_t start = 0; start < units.size(); ++start) {
    if (start > 0 && units[start - 1] != '\n') continue;
    std::uint64_t hash = 0;
    for (std::size_t at = start; at < start + window; ++at)
      hash = hash * 37 + (at < units.size() ? units[at] : 0U);
    hashes.push_back(fmt::format("{:x}:{}", hash, ++repeats[hash]));
  }
  return hashes;
}

}  // namespace husk::audit
