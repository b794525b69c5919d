#include "run/tables.hpp"

#include "engine/docker/dialect.hpp"
#include "engine/driver.hpp"
#include "engine/evidence.hpp"
#include "json/value.hpp"
#include "seccomp/watched_calls.hpp"

namespace husk::run {

void make_tables() {
  for (const Engine engine : {Engine::docker, Engine::podman}) {
    std::ignore = engine::driver_for({.engine = engine});
    std::ignore = engine::docker::dialect_of(engine);
  }
  std::ignore = engine::evidence_files();
  std::ignore = seccomp::watched_calls();
  std::ignore = json::Value()[""];
}

}  // namespace husk::run
