#pragma once

#include <string_view>

#pragma GCC visibility push(default)
namespace husk {

/// The container engine. husk runs its command-line client, found on PATH, so DOCKER_HOST, KUBECONFIG and
/// contexts apply.
enum class Engine { docker, podman, kubernetes };

constexpr std::string_view to_string(Engine engine) {
  return engine == Engine::docker ? "docker" : engine == Engine::podman ? "podman" : "kubernetes";
}

/// Reads an engine's name. Throws Error.
Engine parse_engine(std::string_view name);

/// The image that scripts run in unless they name another.
inline constexpr std::string_view default_image = "husk-python";

}  // namespace husk
#pragma GCC visibility pop
