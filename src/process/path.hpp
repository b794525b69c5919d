#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace husk::process {

/// The programs of this name on PATH, in order. Relative folders, which may be a stranger's, are left out.
std::vector<std::filesystem::path> programs_named(std::string_view name);

}  // namespace husk::process
