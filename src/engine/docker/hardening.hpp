#pragma once

#include <string>
#include <vector>

#include "engine/spec.hpp"

namespace husk::engine {

struct Guard {
  std::string id;
  std::vector<std::string> flags;
};

/// The flags of `docker run` that make a container a sandbox.
std::vector<Guard> hardening(const Spec& spec);

/// The limit on the host's processes and threads for this container.
int host_pids(const Spec& spec);

}  // namespace husk::engine
