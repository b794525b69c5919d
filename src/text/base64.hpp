#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

namespace husk::text {

void write_base64(std::ostream& stream, std::string_view bytes);

/// Takes line breaks and missing padding, as encoders differ in both.
std::optional<std::string> from_base64(std::string_view encoded);

}  // namespace husk::text
