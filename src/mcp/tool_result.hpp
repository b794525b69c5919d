// What the model gets back from a call. A script decides what is in it, so every part has a bound.
#pragma once

#include "json/value.hpp"
#include "mcp/call.hpp"

namespace husk::mcp {

inline constexpr std::size_t max_images = 6;
inline constexpr Size max_image_size = MiB(1);
inline constexpr Size max_images_size = MiB(3);
inline constexpr std::uint32_t max_image_side = 8000;
inline constexpr std::size_t max_events = 24;
inline constexpr std::size_t max_listed_files = 20;

/// A CallToolResult. It shortens `ran`, and points into it. `max_text` is the room for each output stream.
/// `has_links` is whether the client's revision has resource links.
json::Object tool_result(Ran& ran, Size max_text, bool has_links = true);

/// The same for a call that has no result.
json::Object tool_result(const Error& error);

/// The JSON Schema of the structured content.
std::string_view result_schema();

}  // namespace husk::mcp
