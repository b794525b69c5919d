#include "guest/bundle.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "guest/source.hpp"

namespace husk::guest {

std::string bundle(const std::function<void(std::string& source)>& edit) {
  std::string modules = '\0' + ("supervisor.constants" + ('\0' + constants()));
  for (const std::string_view path : names()) {
    if (!path.starts_with("supervisor/") && !path.starts_with("hook/")) continue;
    std::string name(path.substr(0, path.rfind('.')));
    std::string text(source(path));
    if (edit) edit(text);
    std::ranges::replace(name, '/', '.');
    modules.append(1, '\0').append(name).append(1, '\0').append(text);
  }
  // This only tells versions apart. Whoever makes an image controls its Python anyway.
  return fmt::format("{:016x}{}", std::hash<std::string>()(modules), modules);
}

}  // namespace husk::guest
