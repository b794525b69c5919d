#include "files/names.hpp"

#include <algorithm>

#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::files {

bool stays_beneath(std::string_view name) {
  const auto parts = text::split(name, "/");
  const auto plain = [](std::string_view part) {
    return part != "." && part != ".." && part.size() <= 255 && part.find('\0') == std::string_view::npos;
  };
  return std::ranges::count(name, '/') + 1 == std::ssize(parts) && std::ranges::all_of(parts, plain);
}

bool is_version_control(std::string_view part) {
  return std::ranges::count(version_control_names, text::lower(part)) > 0;
}

std::optional<SkipReason> reason_not_to_return(std::string_view name) {
  if (!stays_beneath(name) || text::printable(name) != name) return SkipReason::bad_name;
  const auto parts = text::split(name, "/");
  if (name.size() > max_path || parts.size() > max_depth) return SkipReason::too_deep;
  // A repository's configuration names programs, and git runs them as soon as someone looks at the folder.
  if (std::ranges::any_of(parts, is_version_control)) return SkipReason::version_control;
  return std::nullopt;
}

}  // namespace husk::files
