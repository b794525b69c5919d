#include "guest/bundle.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "guest/source.hpp"

namespace husk::guest {

std::string bundle(const std::function<void(std::string& source)>& edit) {
  std::string modules;
  for (std::string name :
       {"supervisor/arguments", "supervisor/caller", "supervisor/watch", "hook/audit", "supervisor/channel",
        "supervisor/interpreter", "supervisor/job", "supervisor/main", "supervisor/paths", "supervisor/reuse",
        "supervisor/survey", "supervisor/system", "supervisor/workspace", "hook/forking", "hook/plots",
        "hook/quick_exit", "hook/test", "hook/sitecustomize"}) {
    std::string text(source(name + ".py"));
    if (edit) edit(text);
    std::ranges::replace(name, '/', '.');
    modules.append(1, '\0').append(name).append(1, '\0').append(text);
  }
  // This only tells versions apart. Whoever makes an image controls its Python anyway.
  return fmt::format("{:016x}{}", std::hash<std::string>()(modules), modules);
}

}  // namespace husk::guest
