#pragma once

#include <iosfwd>
#include <string>
#include <string_view>

#include "text/base64.hpp"

namespace husk::text {

/// A JSON string, with U+FFFD for bytes that aren't UTF-8. It is written in pieces, since it can be six times
/// as long as its content.
void write_json_string(std::ostream& stream, std::string_view bytes);

std::string json_string(std::string_view bytes);

}  // namespace husk::text
