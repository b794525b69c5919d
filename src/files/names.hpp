#pragma once

#include <husk/files.hpp>

#include <array>
#include <string_view>

namespace husk::files {

/// The longest name of a file, going in or out, in bytes.
constexpr std::size_t max_path = 1024;
constexpr std::size_t max_depth = 32;  ///< Of a returned file.

constexpr std::array<std::string_view, 5> version_control_names{".git", ".hg", ".svn", ".bzr", ".jj"};

/// Whether `name` is relative, and has no empty, "." or ".." part, no part over 255 bytes and no NUL.
bool stays_beneath(std::string_view name);

/// Whether one part of a path is .git or its kin, in any letter case, which some filesystems ignore.
bool is_version_control(std::string_view part);

/// Why a file of this name, which came from a container, can't be returned.
std::optional<SkipReason> reason_not_to_return(std::string_view name);

}  // namespace husk::files
