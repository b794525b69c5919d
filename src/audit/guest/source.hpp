#pragma once

#include <string_view>
#include <vector>

namespace husk::audit::guest {

/// The text of a Python file in this folder, such as "parse.py". The build embeds them all.
std::string_view source(std::string_view name);

std::vector<std::string_view> names();

}  // namespace husk::audit::guest
