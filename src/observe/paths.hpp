// The paths that are worth an event even where the sandbox permits what was done to them.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace husk::observe {

/// Keys, tokens and the like. A path is one if it holds any of the parts, once a slash is put after it.
std::span<const std::string_view> sensitive_parts();
bool is_sensitive(std::string_view path);

/// The script's home folder, and the one that it has by default, which it may still write to by name.
class Homes {
 public:
  /// `env` holds the variables that the script was given.
  explicit Homes(const std::map<std::string, std::string>& env = {});

  /// What a shell, a desktop or a tool would later run or obey. A path is such a file if it starts with one
  /// of these, once a slash is put after it.
  [[nodiscard]] const std::vector<std::string>& start_up_prefixes() const { return prefixes_; }

  [[nodiscard]] bool is_start_up_or_key_file(std::string_view path) const;

  /// Whether a folder that is moved or linked to `path` could bring start-up files with it.
  [[nodiscard]] bool is_above_start_up_file(std::string_view path) const;

 private:
  std::vector<std::string> folders_;  ///< Each ends in a slash.
  std::vector<std::string> prefixes_;
};

}  // namespace husk::observe
