#pragma once

#include <string>

#include "outline.hpp"

namespace husk::cli {

/// husk(1), in roff, with a section for each subcommand. It has no date, so that builds are reproducible.
std::string man_page(const Outline& program);

}  // namespace husk::cli
