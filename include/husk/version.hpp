#pragma once

#include <string_view>

#pragma GCC visibility push(default)
namespace husk {

/// The library's version, as MAJOR.MINOR.PATCH.
std::string_view version();

}  // namespace husk
#pragma GCC visibility pop
