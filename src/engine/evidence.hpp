// Judges whether each guard is in force, from what the supervisor saw. Flags alone prove nothing: an engine
// may drop one with only a warning.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/spec.hpp"

namespace husk::engine {

/// Files' contents by path, the supervisor's other facts by name, and under gVisor `inspected_facts`.
using Facts = std::function<std::optional<std::string_view>(std::string_view)>;

/// The files to read inside.
const std::vector<std::string>& evidence_files();

/// gVisor has no cgroup files. `docker inspect --format` with this gives "name=value" words in their place.
inline constexpr std::string_view inspected_facts =
    "memory={{.HostConfig.Memory}} memory_and_swap={{.HostConfig.MemorySwap}} "
    "nano_cpus={{.HostConfig.NanoCpus}} pids={{.HostConfig.PidsLimit}}";

struct Finding {
  std::string guard;  ///< A Guard::id, or "seccomp", "mounts", "runtime" or "supervisor".
  bool held = false;
  std::string seen;
  std::string remedy;
};

std::vector<Finding> examine(const Spec& spec, const Facts& facts);

/// Throws guard_missing for the findings that didn't hold, or image_unusable if the image has a VOLUME.
void require_guards(const Spec& spec, const std::vector<Finding>& findings);

}  // namespace husk::engine
