#pragma once

#include <husk/session.hpp>

#include "support/sandbox.hpp"

namespace husk::test {

/// The options, with the engine, runtime and image under test where they name none.
inline SessionOptions session_here(SessionOptions options = {}) {
  const Options where = here({.image = options.image, .engine = options.engine, .runtime = options.runtime});
  options.image = where.image;
  options.engine = where.engine;
  options.runtime = where.runtime;
  options.kubernetes_namespace = where.kubernetes_namespace;
  return options;
}

/// The cell's value, or else its exception as "Name: message", or else its outcome.
inline std::string answer(Session& session, std::string_view code, const CellOptions& options = {}) {
  const CellResult cell = session.run(code, options);
  if (cell.exception) return cell.exception->name + ": " + cell.exception->message;
  return cell.value.value_or(std::string(to_string(cell.outcome)));
}

inline std::string paths_of(const auto& files) {
  std::string paths;
  for (const auto& file : files) paths += (paths.empty() ? "" : " ") + file.path;
  return paths;
}

}  // namespace husk::test
