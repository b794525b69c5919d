#pragma once

#include <string_view>

namespace husk::guest {

/// The text of a Python file in this folder, such as "supervisor/main.py". The build embeds them all.
std::string_view source(std::string_view name);

}  // namespace husk::guest
