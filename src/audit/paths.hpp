// What counts as part of a checkout.
#pragma once

#include <algorithm>
#include <filesystem>

namespace husk::audit {

/// By their spelling alone. A folder is within itself.
inline bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

/// A version-control folder or a virtual environment.
inline bool is_left_out(const std::filesystem::path& folder) {
  const std::string name = folder.filename().string();
  std::error_code ignored;
  return name == ".git" || name == ".hg" || name == ".svn" || name == ".bzr" || name == ".jj" ||
         exists(folder / "pyvenv.cfg", ignored) || exists(folder / "conda-meta", ignored);
}

}  // namespace husk::audit
