#pragma once

#include <string_view>

namespace husk::serve::documents {

/// A JSON file of this folder, which the build compiles in.
std::string_view source(std::string_view name);

}  // namespace husk::serve::documents
