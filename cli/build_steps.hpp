#pragma once

#include <husk/image.hpp>

namespace husk::cli {

/// build_image(), with its notices and progress on stderr. At a terminal each step has one line, which is
/// drawn over while it goes on. A log gets no progress from a short build, and from a long one each step and
/// a line in 10 s.
BuiltImage build_showing_steps(ImageOptions options);

}  // namespace husk::cli
