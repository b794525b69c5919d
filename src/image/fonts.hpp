#pragma once

#include "image/input.hpp"

namespace husk::image {

/// The font files that these are, or that these folders hold at any depth. Throws invalid_input.
Paths fonts_in(const Paths& named);

}  // namespace husk::image
