#pragma once

#include <string_view>

namespace husk {

/// The library's version, as MAJOR.MINOR.PATCH.
std::string_view version();

}  // namespace husk
