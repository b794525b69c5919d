// A session's fixed bounds. The supervisor has some of them too.
#pragma once

#include <husk/units.hpp>

#include <algorithm>

namespace husk::session {

/// A cell at a limit is interrupted so often, a second apart. A second after that its interpreter is killed.
inline constexpr int interrupts = 3;

/// Of a list of files, with some 30 bytes besides each path.
inline constexpr Size max_listing = MiB(8);

/// For a cell's value, displays and exception together. A low cap on output still leaves room for a
/// traceback.
inline Size room_for_messages(Size max_output) {
  return std::max(max_output, KiB(64));
}

inline constexpr std::size_t max_displays = 1000;  ///< For each cell.
inline constexpr std::size_t max_forms = 32;       ///< For each display.

}  // namespace husk::session
