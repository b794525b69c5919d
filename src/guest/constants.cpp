#include <fmt/format.h>

#include "engine/guards.hpp"
#include "files/names.hpp"
#include "guest/bundle.hpp"
#include "seccomp/filter.hpp"
#include "session/limits.hpp"
#include "wire/frame.hpp"

namespace husk::guest {

std::string constants() {
  std::string source;
  const auto define = [&](std::string_view name, auto value) {
    source += fmt::format("{} = {}\n", name, value);
  };
  for (const wire::TypeEntry& entry : wire::types) define(entry.name, static_cast<int>(entry.type));
  define("SCRIPT_ID", engine::script_user);
  define("TEMPLATE_IN_FILTER", seccomp::template_pid);
  define("MAX_DEPTH", files::max_depth);
  define("MAX_PATH", files::max_path);
  define("MAX_LISTING", session::max_listing.bytes);
  define("INTERRUPTS", session::interrupts);
  return source;
}

}  // namespace husk::guest
