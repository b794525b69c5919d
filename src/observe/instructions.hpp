#pragma once

#include "observe/paths.hpp"
#include "wire/frame.hpp"

namespace husk::observe {

/// Tells the supervisor how to read the watched calls, and which paths are worth a frame.
void describe_calls(wire::Fields& prepare, std::string_view machine, bool files, const Homes& homes);

}  // namespace husk::observe
