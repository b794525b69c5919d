// Recognises the images that a script wrote by their bytes, and decodes no pixels.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace husk::mcp {

struct Picture {
  std::string_view mime_type;
  /// Both are 0 if the file is damaged or cut short.
  std::uint32_t width = 0;
  std::uint32_t height = 0;
};

/// Empty unless the file starts as a PNG or a JPEG does.
std::optional<Picture> identify_picture(std::string_view file);

}  // namespace husk::mcp
