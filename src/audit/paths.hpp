#pragma once

#include <algorithm>
#include <filesystem>

namespace husk::audit {

/// By their spelling alone. A folder is within itself.
inline bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

}  // namespace husk::audit
