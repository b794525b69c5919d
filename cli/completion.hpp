#pragma once

#include <string>

#include "outline.hpp"

namespace husk::cli {

/// Needs bash 4, and not the bash-completion package.
std::string bash_completion(const Outline& program);

/// Works as the file _husk on fpath, and also when sourced after compinit.
std::string zsh_completion(const Outline& program);

}  // namespace husk::cli
