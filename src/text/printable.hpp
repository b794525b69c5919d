// Keeps other people's bytes from acting as anything but text.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace husk::text {

/// The length of the UTF-8 character that `bytes` starts with, or 0 if it is invalid or cut short.
std::size_t character_length(std::string_view bytes);

bool is_utf8(std::string_view bytes);

/// Whether one whole character is a C0 or C1 control, or DEL.
bool is_control(std::string_view character);

/// One safe line: controls, direction overrides and invalid bytes become `\xNN`.
std::string printable(std::string_view bytes);

/// For a name in a message: printable, cut to a readable length, and in single quotes.
std::string quote(std::string_view bytes);

/// For another program's complaint in a message: its last lines, printable and on one line.
std::string excerpt(std::string_view bytes);

}  // namespace husk::text
