// All that differs between engines and runtimes for the code above them.
#pragma once

#include <husk/container.hpp>

namespace husk::engine {

/// The defaults are those of Docker with runc.
struct Traits {
  /// The runtime claims to be gVisor. The check from inside refuses one that isn't what it is called.
  bool gvisor_kernel = false;
  /// The kernel keeps a script out of a non-dumpable process of the same user. Otherwise the supervisor is
  /// root, and a reused container can have no template.
  bool shields_peers = true;
  /// The cgroup's limits can be read inside. Otherwise Container::facts() has them.
  bool shows_limits = true;
  /// The cgroup counts the script's processes. Otherwise it counts the runtime's, and RLIMIT_NPROC the
  /// script's.
  bool cgroup_counts_processes = true;
  /// The cgroup's count of OOM kills can be read inside. Otherwise Container::saw_oom_kill() has to be asked.
  bool shows_oom_kills = true;
  /// The engine's own seccomp filter is on the script's processes.
  bool engine_filter = true;
  /// The kernel may be able to ask the supervisor about a call.
  bool notifies = true;
  /// A tmpfs can have a cap on its inodes. Otherwise the memory limit bounds files.
  bool caps_inodes = true;
  /// A process's CPU time leaves out the time in which the host held the container back.
  bool exact_cpu_time = true;
  /// The runtime and each process take several MiB of the container's memory.
  bool heavy = false;
  /// The engine can't be asked to take the network away, nor for ulimits, a process limit or `noexec`. The
  /// supervisor sees to those, the filter allows only Unix sockets, and the container has a user of its own.
  bool confines_itself = false;
  /// The container can be evicted or cut off at any moment through no fault of its job's, and its life is
  /// bounded.
  bool in_cluster = false;
};

/// What the runtime's name says.
inline Traits runtime_traits(std::string_view runtime) {
  if (runtime.find("runsc") == std::string::npos && runtime.find("gvisor") == std::string::npos) return {};
  return {.gvisor_kernel = true,
          .shields_peers = false,
          .shows_limits = false,
          .cgroup_counts_processes = false,
          .shows_oom_kills = false,
          .engine_filter = false,
          .notifies = false,
          .caps_inodes = false,
          .exact_cpu_time = false,
          .heavy = true};
}

}  // namespace husk::engine
