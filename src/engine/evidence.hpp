// Judges whether each guard is in force, from what the supervisor saw. Flags alone prove nothing: an engine
// may drop one with only a warning.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/traits.hpp"

namespace husk::engine {

/// Files' contents by path, the supervisor's other facts by name, and Container::facts().
using Facts = std::function<std::optional<std::string_view>(std::string_view)>;

/// The files to read inside.
const std::vector<std::string>& evidence_files();

inline constexpr std::string_view seccomp_remedy = "turn the engine's default seccomp profile back on";

struct Finding {
  std::string guard;  ///< A Guard::evidence, or "seccomp", "volume", "pod", "runtime" or "supervisor".
  bool held = false;
  std::string seen;
  std::string remedy;
};

std::vector<Finding> examine(const ContainerOptions& container, const Traits& traits, const Facts& facts);

/// Throws guard_missing for the findings that didn't hold, or image_unusable if the image has a VOLUME.
void require_guards(const ContainerOptions& container, const std::vector<Finding>& findings);

}  // namespace husk::engine
