#include "mcp/picture.hpp"

namespace husk::mcp {
namespace {

constexpr std::string_view png_signature = "\x89PNG\r\n\x1a\n";

std::uint32_t big_endian(std::string_view bytes) {
  std::uint32_t number = 0;
  for (const char byte : bytes) number = number << 8U | static_cast<unsigned char>(byte);
  return number;
}

/// A chunk is a length, a type, the data and a checksum. IHDR comes first, and IEND last.
Picture measure_png(std::string_view chunks) {
  constexpr std::size_t framing = 12;
  constexpr std::string_view header_start("\0\0\0\rIHDR", 8);
  bool has_pixels = false;
  for (std::string_view rest = chunks; chunks.starts_with(header_start) && rest.size() >= framing;) {
    const std::size_t length = big_endian(rest.substr(0, 4));
    const std::string_view type = rest.substr(4, 4);
    if (length > rest.size() - framing) break;
    if (type == "IEND" && has_pixels)
      return {"image/png", big_endian(chunks.substr(8, 4)), big_endian(chunks.substr(12, 4))};
    has_pixels = has_pixels || type == "IDAT";
    rest.remove_prefix(framing + length);
  }
  return {"image/png"};
}

/// A segment is 0xff, a marker and a length. Markers c0 to c2 start a frame, and give its size.
Picture measure_jpeg(std::string_view segments) {
  while (segments.ends_with("\xff\xd9") && segments.size() >= 9 && segments[0] == '\xff') {
    const std::uint32_t marker = big_endian(segments.substr(1, 1));
    if (marker >= 0xc0 && marker <= 0xc2)
      return {"image/jpeg", big_endian(segments.substr(7, 2)), big_endian(segments.substr(5, 2))};
    const std::size_t length = std::size_t{2} + big_endian(segments.substr(2, 2));
    if (length > segments.size()) break;
    segments.remove_prefix(length);
  }
  return {"image/jpeg"};
}

}  // namespace

std::optional<Picture> identify_picture(std::string_view file) {
  if (file.starts_with(png_signature)) return measure_png(file.substr(png_signature.size()));
  if (file.starts_with("\xff\xd8\xff")) return measure_jpeg(file.substr(2));
  return std::nullopt;
}

}  // namespace husk::mcp
