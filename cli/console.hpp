// husk's own words to the user.
#pragma once

#include <husk/error.hpp>

#include <string_view>

namespace husk::cli {

/// husk itself failed, or was called wrongly.
inline constexpr int exit_failed = 125;

/// Prints "husk: MESSAGE" as one printable line on stderr.
void say(std::string_view message);

}  // namespace husk::cli
