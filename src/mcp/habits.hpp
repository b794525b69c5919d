#pragma once

#include <husk/result.hpp>

namespace husk::mcp {

/// Notes for a model that wrote a script as it would a notebook's cell. They are guesses from the text.
std::vector<std::string> notes_on_habits(std::string_view code, const Result& result, bool has_sessions);

}  // namespace husk::mcp
