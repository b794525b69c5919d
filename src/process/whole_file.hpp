#pragma once

#include <husk/units.hpp>

#include <filesystem>
#include <iosfwd>

namespace husk::process {

/// Throws invalid_input if it can't be read, or is over the limit. `role` is such as "the patch".
std::string read_whole(const std::filesystem::path& file, Size limit, std::string_view role);
std::string read_whole(std::istream& stream, Size limit, std::string_view name);

}  // namespace husk::process
