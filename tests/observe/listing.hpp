#pragma once

#include <fmt/format.h>
#include <husk/pool.hpp>

#include "support/catch.hpp"
#include "support/sandbox.hpp"

namespace husk::test {

inline Result observed(std::string_view code, Options options = {}) {
  options.observe = true;
  return run_code(code, options);
}

/// A line for each event: "source category action target blocked xCOUNT @LINE".
inline std::string listing(const Report& report) {
  std::string text;
  for (const Event& event : report.events) {
    text += fmt::format("{} {} {} {} {} x{} @{}\n", to_string(event.source), to_string(event.category),
                        event.action, event.target,
                        !event.blocked   ? "unknown"
                        : *event.blocked ? "blocked"
                                         : "allowed",
                        event.count, event.line.value_or(0));
  }
  for (const std::string& reason : report.reasons) text += "incomplete: " + reason + "\n";
  return text;
}

inline std::string listing(const Result& result) {
  INFO(result.err);
  REQUIRE(result.succeeded());
  return listing(result.report.value());
}

/// Code that runs each line, and swallows its error.
inline std::string attempts(std::initializer_list<std::string_view> lines) {
  std::string code = "import ctypes, mmap, os, socket, subprocess\n";
  for (const std::string_view line : lines) code += fmt::format("try: {}\nexcept OSError: pass\n", line);
  return code;
}

/// One container for all of a test's jobs, each of which is observed.
inline PoolOptions observing_pool(Options options = {}) {
  options.observe = true;
  PoolOptions pool = PoolOptions::like(here(options));
  pool.size = 1;
  pool.reuse_containers = true;
  return pool;
}

}  // namespace husk::test
