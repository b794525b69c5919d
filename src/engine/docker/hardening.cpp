#include "engine/docker/hardening.hpp"

#include <sys/resource.h>

#include <fmt/format.h>

#include "text/strings.hpp"

namespace husk::engine {
namespace {

using Flags = std::vector<std::string>;

std::string scratch(std::string_view path, Size size, const Spec& spec) {
  const std::string inodes = spec.caps_inodes() ? fmt::format(",nr_inodes={}", inodes_for(size)) : "";
  return fmt::format("{}:rw,noexec,nosuid,nodev,mode=1777,size={}{}", path, size.bytes, inodes);
}

Flags blank_proxies() {
  Flags flags;
  for (const std::string name : {"HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY", "NO_PROXY"}) {
    flags.insert(flags.end(), {"--env", name + "=", "--env", text::lower(name) + "="});
  }
  return flags;
}

Flags process_limits(const Spec& spec) {
  Flags flags{"--pids-limit", std::to_string(host_pids(spec))};
  if (spec.gvisor()) {
    // The supervisor and the script's first process started as root, and aren't counted.
    flags.insert(flags.end(), {"--ulimit", fmt::format("nproc={0}:{0}", std::max(spec.pids - 2, 1))});
  } else if (spec.engine == Engine::podman) {
    // Podman's default can be more than it may set, which is at most pid_max: 32768 on a small host. This
    // limit counts all runs together, so it has to be high.
    rlimit own{};
    getrlimit(RLIMIT_NPROC, &own);
    flags.insert(flags.end(),
                 {"--ulimit", fmt::format("nproc={0}:{0}", std::min<rlim_t>(own.rlim_max, 32768))});
  }
  return flags;
}

}  // namespace

// gVisor's own threads count on the host, and it dies when it can't start one. Inside, RLIMIT_NPROC does the
// job.
int host_pids(const Spec& spec) {
  return spec.gvisor() ? 256 + 16 * spec.pids : spec.pids;
}

std::vector<Guard> hardening(const Spec& spec) {
  const bool docker = spec.engine == Engine::docker;
  const std::string memory = std::to_string(spec.memory.bytes);
  return {
      // Reaching other hosts, or the host's own services.
      {"network", {"--network", "none"}},
      // Learning the host's name servers and search domain. Podman leaves those out with no network, but
      // copies the host's /etc/hosts.
      {"resolver", docker ? Flags{"--dns", "0.0.0.0", "--dns-search", ".", "--dns-option", "ndots:0"}
                          : Flags{"--no-hosts"}},
      // Acting as root. Under gVisor the supervisor is root, and drops the script to this user.
      {"user", {"--user", spec.gvisor() ? "0:0" : "65534:65534"}},
      // Using a capability.
      {"capabilities", spec.gvisor()
                           ? Flags{"--cap-drop=ALL", "--cap-add=SETUID", "--cap-add=SETGID", "--cap-add=KILL"}
                           : Flags{"--cap-drop=ALL"}},
      // Gaining privileges through a setuid program.
      {"no-new-privileges", {"--security-opt=no-new-privileges"}},
      // Filling the host's disk, or changing the image's programs.
      {"read-only", docker ? Flags{"--read-only"} : Flags{"--read-only", "--read-only-tmpfs=false"}},
      // Filling memory with files, and running programs from them.
      {"tmp", {"--tmpfs", scratch("/tmp", spec.tmp_size, spec)}},
      {"shm", {"--tmpfs", scratch("/dev/shm", spec.shm_size(), spec)}},
      // Writing in the one other place that anyone may.
      {"mqueue", {"--tmpfs", "/dev/mqueue:ro,size=4096"}},
      // Exhausting the host's memory, or its swap.
      {"memory", {"--memory", memory}},
      {"swap", {"--memory-swap", memory}},
      // Starving the host of CPU time.
      {"cpus", {"--cpus", fmt::format("{:.3f}", spec.cpus)}},
      // Fork bombs.
      {"pids", process_limits(spec)},
      // Feeding the host's crash handler.
      {"core", {"--ulimit", "core=0:0"}},
      // Exhausting the host's file table.
      {"nofile", {"--ulimit", fmt::format("nofile={0}:{0}", max_open_files)}},
      // Reading the proxy passwords that the client copies from its configuration.
      {"proxies", blank_proxies()},
      // Filling the host's disk through the engine's log, and leaving output there.
      {"log", {"--log-driver", "none"}},
      // Seeing the host's cgroups.
      {"cgroupns", {"--cgroupns", "private"}},
      // Killing the supervisor, which only PID 1 is safe from.
      {"init", {"--init=false"}},
      // An image that runs a program of its own in place of the supervisor, or beside it.
      {"entrypoint", {"--entrypoint", "python3"}},
      {"healthcheck", {"--no-healthcheck"}},
      // Leaving a container behind when the caller dies.
      {"remove", {"--rm"}},
  };
}

}  // namespace husk::engine
