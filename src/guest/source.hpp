#pragma once

#include <string_view>
#include <vector>

namespace husk::guest {

/// The text of a Python file in this folder, such as "supervisor/main.py". The build embeds them all.
std::string_view source(std::string_view name);

std::vector<std::string_view> names();

}  // namespace husk::guest
