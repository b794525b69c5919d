#pragma once

#include <string>
#include <string_view>

namespace husk::cli {

/// The flag or the command for a name in the library's errors. It is a husk::Wording.
std::string in_flags(std::string_view name);

}  // namespace husk::cli
