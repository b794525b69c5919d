// The fingerprint by which GitHub's code scanning follows an alert from one commit to the next.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace husk::audit {

/// The `primaryLocationLineHash` of each line of a file, given as it is on disk. GitHub's upload action warns
/// of any value but its own, which is a polynomial over the 100 UTF-16 units from the line's start, less
/// spaces and tabs, and then the count of lines so far that had the same.
std::vector<std::string> line_hashes(std::string_view file);

}  // namespace husk::audit
