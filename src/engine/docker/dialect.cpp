#include "engine/docker/dialect.hpp"

#include <filesystem>
#include <fstream>

#include "process/path.hpp"
#include "text/strings.hpp"

namespace husk::engine::docker {
namespace {

namespace fs = std::filesystem;

bool names_podman(const fs::path& program) {
  return program.filename() == "podman" || program.filename() == "podman-remote";
}

/// A link to Podman, or a script that ends by becoming it, as the package podman-docker installs. Asking the
/// program itself would add its start-up to every run.
bool is_podman(const fs::path& program) {
  std::error_code ignored;
  if (names_podman(fs::canonical(program, ignored))) return true;
  std::string script(1024, '\0');
  std::ifstream file(program, std::ios::binary);
  if (file.read(script.data(), std::ssize(script)) || !script.starts_with("#!")) return false;
  script.resize(static_cast<std::size_t>(file.gcount()));
  const auto words = text::split(text::split(script, "\n").back(), " \t\"");
  return words.size() > 2 && words.front() == "exec" && names_podman(words[words.size() - 2]);
}

bool docker_is_podman() {
  const auto programs = process::programs_named("docker");
  return !programs.empty() && is_podman(programs.front());
}

}  // namespace

const Dialect& dialect_of(Engine engine) {
  // Never destroyed, as the drivers aren't.
  static const Dialect& docker = *new Dialect{
      .when_down = "start it (`sudo systemctl start docker`), or check DOCKER_HOST and `docker context ls`",
      .label_template = R"({{{{.Label "{}"}}}})",
      .remove = {"rm", "--force", "--volumes"},
      .hide_resolver = {"--dns", "0.0.0.0", "--dns-search", ".", "--dns-option", "ndots:0"},
      .read_only = {"--read-only"},
      .filter_template = "{{.SecurityOptions}}",
      .builtin_filter = {"--security-opt", "seccomp=builtin"}};
  static const Dialect& podman =
      *new Dialect{.when_down = "see what `podman info` says",
                   .label_template = R"({{{{index .Labels "{}"}}}})",
                   .remove = {"rm", "--time=0", "--force", "--volumes"},
                   // With no network it leaves the name servers out, but copies the host's /etc/hosts.
                   .hide_resolver = {"--no-hosts"},
                   .read_only = {"--read-only", "--read-only-tmpfs=false"},
                   .filter_template =
                       "{{with .Host.Security}}{{if .SECCOMPEnabled}}name=seccomp,"
                       "profile={{.SECCOMPProfilePath}}{{end}}{{end}}",
                   .caps_inodes = false,
                   .needs_process_ulimit = true,
                   .records_oom = false,
                   .litters = true,
                   .local_prefix = "localhost/",
                   .official_prefix = "docker.io/library/",
                   .quotes_changes = false,
                   .exports_to_stdout = false,
                   .may_sleep = false};
  return engine == Engine::podman || docker_is_podman() ? podman : docker;
}

}  // namespace husk::engine::docker
