#include "engine/docker/hardening.hpp"

#include <sys/resource.h>

#include <fmt/format.h>

#include "engine/guards.hpp"
#include "text/strings.hpp"

namespace husk::engine::docker {
namespace {

Words scratch(std::string_view path, Size size, const Traits& traits) {
  const std::string inodes = traits.caps_inodes ? fmt::format(",nr_inodes={}", inodes_for(size)) : "";
  return {"--tmpfs", fmt::format("{}:rw,noexec,nosuid,nodev,mode=1777,size={}{}", path, size.bytes, inodes)};
}

Words blank_proxies() {
  Words flags;
  for (const std::string_view name : proxy_variables) {
    flags.insert(flags.end(), {"--env", std::string(name) + "=", "--env", text::lower(name) + "="});
  }
  return flags;
}

Words process_limits(const ContainerOptions& container, const Traits& traits) {
  Words flags{"--pids-limit", std::to_string(host_pids(container, traits))};
  if (!traits.cgroup_counts_processes) {
    // The supervisor and the script's first process started as root, and aren't counted.
    flags.insert(flags.end(), {"--ulimit", fmt::format("nproc={0}:{0}", std::max(container.pids - 2, 1))});
  } else if (dialect_of(container.engine).needs_process_ulimit) {
    // It may set at most pid_max: 32768 on a small host. This limit counts all runs together, so it has to be
    // high.
    rlimit own{};
    getrlimit(RLIMIT_NPROC, &own);
    flags.insert(flags.end(),
                 {"--ulimit", fmt::format("nproc={0}:{0}", std::min<rlim_t>(own.rlim_max, 32768))});
  }
  return flags;
}

}  // namespace

Traits traits_of(const ContainerOptions& container) {
  Traits traits = runtime_traits(container.runtime);
  traits.caps_inodes = traits.caps_inodes && dialect_of(container.engine).caps_inodes;
  return traits;
}

std::vector<GuardRequest> hardening(const ContainerOptions& container) {
  const Dialect& dialect = dialect_of(container.engine);
  const Traits traits = traits_of(container);
  const std::string memory = std::to_string(container.memory.bytes);
  const std::map<std::string_view, Words> flags{
      {"network", {"--network", "none"}},
      {"resolver", dialect.hide_resolver},
      // A supervisor that is root drops the script to its user.
      {"user", {"--user", fmt::format("{0}:{0}", traits.shields_peers ? script_user : 0)}},
      {"capabilities", traits.shields_peers ? Words{"--cap-drop=ALL"}
                                            : Words{"--cap-drop=ALL", "--cap-add=SETUID", "--cap-add=SETGID",
                                                    "--cap-add=KILL"}},
      {"no-new-privileges", {"--security-opt=no-new-privileges"}},
      {"read-only", dialect.read_only},
      {"tmp", scratch("/tmp", container.tmp_size, traits)},
      {"shm", scratch("/dev/shm", shm_size(container), traits)},
      {"mqueue", {"--tmpfs", "/dev/mqueue:ro,size=4096"}},
      {"memory", {"--memory", memory}},
      {"swap", {"--memory-swap", memory}},
      {"cpus", {"--cpus", fmt::format("{:.3f}", container.cpus)}},
      {"pids", process_limits(container, traits)},
      {"core", {"--ulimit", "core=0:0"}},
      {"nofile", {"--ulimit", fmt::format("nofile={0}:{0}", max_open_files)}},
      {"proxies", blank_proxies()},
      {"log", {"--log-driver", "none"}},
      {"cgroupns", {"--cgroupns", "private"}},
      {"init", {"--init=false"}},
      {"entrypoint", {"--entrypoint", "python3"}},
      {"healthcheck", {"--no-healthcheck"}},
      {"remove", {"--rm"}},
  };
  std::vector<GuardRequest> requests;
  requests.reserve(guards.size());
  for (const Guard& guard : guards) requests.push_back({std::string(guard.id), flags.at(guard.id)});
  return requests;
}

Words hardening_without(const ContainerOptions& container, std::initializer_list<std::string_view> left_out) {
  Words flags;
  for (const GuardRequest& request : hardening(container)) {
    if (std::ranges::count(left_out, request.guard) == 0)
      flags.insert(flags.end(), request.words.begin(), request.words.end());
  }
  return flags;
}

}  // namespace husk::engine::docker
