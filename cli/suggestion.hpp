#pragma once

#include <string>
#include <string_view>

#include "outline.hpp"

namespace husk::cli {

/// The complaint about a word that isn't one of the command's subcommands, with what was probably meant.
std::string no_such_subcommand(const Outline& command, std::string_view word);

}  // namespace husk::cli
