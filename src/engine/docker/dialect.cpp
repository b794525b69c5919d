#include "engine/docker/dialect.hpp"

namespace husk::engine::docker {

const Dialect& dialect_of(Engine engine) {
  // Never destroyed, as the drivers aren't.
  static const Dialect& docker = *new Dialect{
      .when_down = "start it (`sudo systemctl start docker`), or check DOCKER_HOST and `docker context ls`",
      .label_template = R"({{{{.Label "{}"}}}})",
      .remove = {"rm", "--force", "--volumes"},
      .hide_resolver = {"--dns", "0.0.0.0", "--dns-search", ".", "--dns-option", "ndots:0"},
      .read_only = {"--read-only"}};
  static const Dialect& podman =
      *new Dialect{.when_down = "see what `podman info` says",
                   .label_template = R"({{{{index .Labels "{}"}}}})",
                   .remove = {"rm", "--time=0", "--force", "--volumes"},
                   // With no network it leaves the name servers out, but copies the host's /etc/hosts.
                   .hide_resolver = {"--no-hosts"},
                   .read_only = {"--read-only", "--read-only-tmpfs=false"},
                   .caps_inodes = false,
                   .needs_process_ulimit = true,
                   .records_oom = false,
                   .litters = true,
                   .local_prefix = "localhost/",
                   .official_prefix = "docker.io/library/",
                   .quotes_changes = false,
                   .exports_to_stdout = false};
  return engine == Engine::podman ? podman : docker;
}

}  // namespace husk::engine::docker
