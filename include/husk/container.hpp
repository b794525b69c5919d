#pragma once

#include <husk/engine.hpp>
#include <husk/units.hpp>

#include <optional>
#include <string>

#pragma GCC visibility push(default)
namespace husk {

/// Where a job runs, and within which bounds. Nothing here can give a script a network, a mount or a
/// privilege.
struct ContainerOptions {
  Size memory = MiB(256);  ///< With no swap. Includes /tmp and the supervisor.
  double cpus = 1;
  int pids = 64;                           ///< Processes and threads. Includes the supervisor.
  Size tmp_size = Size(memory.bytes / 4);  ///< Holds the working directory and HOME.
  std::string image{default_image};        ///< It is never pulled: see build_image().
  Engine engine = Engine::docker;
  std::string
      runtime{};  ///< Empty for the engine's default. "runsc" is gVisor. In Kubernetes, a RuntimeClass.
  std::string kubernetes_namespace{};  ///< Empty for that of kubectl's context. Other engines ignore it.

  /// How long the engine may take to have the container ready, and to stall while files go in or out.
  Seconds start_timeout = std::chrono::seconds(30);

  bool operator==(const ContainerOptions&) const = default;

  /// Throws invalid_input unless the values make sense.
  void check() const;
};

}  // namespace husk
#pragma GCC visibility pop

/// The container's settings as Options and PoolOptions have them: what is left empty has its default, or the
/// pool's value in a Pool. It is a macro because a designated initializer can't name a base class's member.
#define HUSK_CONTAINER_CHOICES    \
  std::optional<Size> memory{};   \
  std::optional<double> cpus{};   \
  std::optional<int> pids{};      \
  std::optional<Size> tmp_size{}; \
  std::string image{};            \
  std::optional<Engine> engine{}; \
  std::string runtime{};          \
  std::string kubernetes_namespace {}
