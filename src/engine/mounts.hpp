#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace husk::engine {

struct Mount {
  std::string root;  ///< The folder of the filesystem that is mounted.
  std::string point;
  std::string type;
  std::vector<std::string> options;  ///< The mount's and the filesystem's together.

  [[nodiscard]] bool has(std::string_view option) const;
  /// The value of an option such as "size=64k".
  [[nodiscard]] std::optional<std::uint64_t> number(std::string_view name) const;
};

/// Reads /proc/self/mountinfo, leaving out mounts that a later one covers.
std::vector<Mount> parse_mounts(std::string_view mountinfo);

}  // namespace husk::engine
