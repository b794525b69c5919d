// What makes a container a sandbox. Each engine asks for these in its own way, and evidence.hpp judges them.
#pragma once

#include <algorithm>
#include <array>

#include "engine/traits.hpp"

namespace husk::engine {

struct Guard {
  std::string_view id;
  /// The Finding without which no script runs. Empty where nothing inside shows it: see docs/security.md.
  std::string_view evidence = id;
};

/// Each with the attack that it stops.
inline constexpr auto guards = std::to_array<Guard>({
    {"network"},             // Reaching other hosts, or the host's own services.
    {"resolver", ""},        // Learning the host's name servers, search domain and hosts file.
    {"user"},                // Acting as root.
    {"capabilities"},        // Using a capability.
    {"no-new-privileges"},   // Gaining privileges through a setuid program.
    {"read-only"},           // Filling the host's disk, or changing the image's programs.
    {"tmp"},                 // Filling memory with files, and running programs from them.
    {"shm"},                 // The same in /dev/shm.
    {"mqueue", "mounts"},    // Writing in the one other place that anyone may.
    {"memory"},              // Exhausting the host's memory.
    {"swap"},                // Exhausting its swap.
    {"cpus"},                // Starving the host of CPU time.
    {"pids"},                // Fork bombs.
    {"core"},                // Feeding the host's crash handler.
    {"nofile"},              // Exhausting the host's file table.
    {"proxies"},             // Reading the proxy passwords that the client copies from its configuration.
    {"log", ""},             // Filling the host's disk through the engine's log, and leaving output there.
    {"cgroupns", ""},        // Seeing the host's cgroups.
    {"init"},                // Killing the supervisor, which only PID 1 is safe from.
    {"entrypoint", "init"},  // An image that runs a program of its own in place of the supervisor,
    {"healthcheck", ""},     // or beside it.
    {"remove", ""},          // Leaving a container behind when the caller dies.
});

// The values that the guards have.

inline constexpr int script_user = 65534;
/// With Traits::confines_itself. RLIMIT_NPROC counts a user's processes on the whole host, so each
/// container's user is drawn from the billion that start here.
inline constexpr std::uint32_t first_own_user = 1'000'000'000;
inline constexpr int max_open_files = 1024;
/// These are blanked, also in lower case.
inline constexpr auto proxy_variables =
    std::to_array<std::string_view>({"HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY", "NO_PROXY"});

inline Size shm_size(const ContainerOptions& container) {
  return Size(container.tmp_size.bytes / 4);
}

/// An empty file takes kernel memory and no space, so a tmpfs gets an inode for each 4 KiB.
inline std::uint64_t inodes_for(Size tmpfs) {
  return std::max<std::uint64_t>(tmpfs.bytes / 4096, 64);
}

/// The cgroup's limit. gVisor's own threads count there, and it dies when it can't start one.
inline int host_pids(const ContainerOptions& container, const Traits& traits) {
  return traits.cgroup_counts_processes ? container.pids : 256 + 16 * container.pids;
}

}  // namespace husk::engine
