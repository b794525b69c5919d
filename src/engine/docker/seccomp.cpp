#include "engine/docker/seccomp.hpp"

#include "engine/docker/client.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::engine::docker {

std::optional<Words> filter_flags(Engine engine) {
  const Dialect& dialect = dialect_of(engine);
  const auto answer = ask(engine, {"info", "--format", std::string(dialect.filter_template)});
  if (const auto error = unreachable(engine, answer.err)) throw Error(*error);
  if (!answer.ok()) {
    throw Error(ErrorKind::engine_unavailable,
                "can't ask the engine about its seccomp profile: " + text::excerpt(answer.err), "engine");
  }
  if (!text::contains(answer.out, "name=seccomp")) return std::nullopt;
  if (!text::contains(answer.out, "profile=unconfined")) return Words{};
  return dialect.builtin_filter.empty() ? std::nullopt : std::optional(dialect.builtin_filter);
}

}  // namespace husk::engine::docker
