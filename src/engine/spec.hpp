#pragma once

#include <husk/engine.hpp>
#include <husk/units.hpp>

#include <algorithm>
#include <string>

namespace husk::engine {

/// A container to make, with every default filled in and every value checked.
struct Spec {
  Engine engine = Engine::docker;
  std::string image{default_image};
  std::string runtime{};
  Size memory = MiB(256);
  double cpus = 1;
  int pids = 64;
  Size tmp_size = MiB(64);

  bool operator==(const Spec&) const = default;

  /// Only what the name suggests. The check from inside refuses a runtime that isn't what it is called.
  [[nodiscard]] bool gvisor() const {
    return runtime.find("runsc") != std::string::npos || runtime.find("gvisor") != std::string::npos;
  }

  /// Podman rejects the tmpfs option nr_inodes, and gVisor drops it. There, the memory limit bounds files.
  [[nodiscard]] bool caps_inodes() const { return engine == Engine::docker && !gvisor(); }

  [[nodiscard]] Size shm_size() const { return Size(tmp_size.bytes / 4); }
};

/// An empty file takes kernel memory and no space, so a tmpfs gets an inode for each 4 KiB.
inline std::uint64_t inodes_for(Size tmpfs) {
  return std::max<std::uint64_t>(tmpfs.bytes / 4096, 64);
}

inline constexpr int max_open_files = 1024;

}  // namespace husk::engine
