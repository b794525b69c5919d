// Requirements may come from an untrusted repository, and pip's own syntax can fetch URLs and run code. So
// only names, extras, versions, markers and hashes pass, and pip sees them only as they are rewritten here.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace husk::image {

/// One requirement, on one line with no comment. Throws invalid_input, with a message that starts with
/// `where`.
std::string parse_requirement(std::string_view text, std::string_view where);

/// Those of a requirements file: UTF-8, or UTF-16 with a byte order mark, and any kind of line end.
std::vector<std::string> parse_requirements(std::string_view content, std::string_view file_name);

std::vector<std::string> read_requirements(const std::filesystem::path& file);

}  // namespace husk::image
