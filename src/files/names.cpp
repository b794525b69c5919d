#include "files/names.hpp"

#include <algorithm>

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

}  // namespace husk::files
