#pragma once

#include <string_view>

namespace husk::run {

/// Whether `name` is relative, and has no empty, "." or ".." part, no part over 255 bytes and no NUL.
bool stays_beneath(std::string_view name);

/// Whether one part of a path is .git or its kin, in any letter case, which some filesystems ignore.
bool is_version_control(std::string_view part);

}  // namespace husk::run
