#include "text/base64.hpp"

#include <array>
#include <ostream>

namespace husk::text {
namespace {

constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

}  // namespace

void write_base64(std::ostream& stream, std::string_view bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    unsigned bits = 0;
    for (std::size_t i = 0; i < 3; ++i)
      bits = bits << 8U | (i < group.size() ? static_cast<unsigned char>(group[i]) : 0U);
    std::array<char, 4> encoded{};
    for (std::size_t i = 0; i < 4; ++i)
      encoded.at(i) = i <= group.size() ? digits[bits >> (18 - 6 * i) & 63U] : '=';
    stream.write(encoded.data(), encoded.size());
  }
}

std::optional<std::string> from_base64(std::string_view encoded) {
  std::string bytes;
  unsigned bits = 0;
  unsigned count = 0;
  for (const char digit : encoded.substr(0, encoded.find_last_not_of("=\r\n") + 1)) {
    if (digit == '\r' || digit == '\n') continue;
    const std::size_t value = digits.find(digit);
    if (value == std::string_view::npos) return std::nullopt;
    bits = bits << 6U | static_cast<unsigned>(value);
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count & 0xffU);
  }
  if (count == 6) return std::nullopt;
  return bytes;
}

}  // namespace husk::text
