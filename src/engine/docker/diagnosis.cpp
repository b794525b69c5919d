#include "engine/docker/diagnosis.hpp"

#include <fmt/format.h>

#include <csignal>

#include "engine/docker/client.hpp"
#include "engine/evidence.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::engine::docker {

using namespace std::chrono_literals;

namespace {

/// What a client printed.
class Complaints {
 public:
  Complaints(Engine engine, std::string_view text)
      : engine_(engine), text_(text), lower_(text::lower(text)) {}

  /// Whether they hold any of these, in either case.
  bool operator()(const auto&... signs) const { return (text::contains(lower_, signs) || ...); }

  [[nodiscard]] std::string_view after(std::string_view sign) const {
    return text_.substr(lower_.find(sign) + sign.size());
  }

  [[nodiscard]] Error error(ErrorKind kind, const std::string& message, std::string_view subject = {}) const {
    return {kind, fmt::format("{} ({} said: {})", message, to_string(engine_), text::excerpt(text_)),
            subject};
  }

  [[nodiscard]] Error missing(std::string_view guard, std::string_view remedy) const {
    return error(ErrorKind::guard_missing,
                 fmt::format("nothing was run. The guard '{}' isn't in force: {}", guard, remedy), guard);
  }

 private:
  Engine engine_;
  std::string_view text_;
  std::string lower_;
};

}  // namespace

std::optional<Error> diagnose_engine(Engine engine, std::string_view complaints) {
  const Complaints says(engine, complaints);
  // The second form is that of runc before 1.1.
  if (says("python3: operation not permitted") ||
      (says("exec user process caused") && says("operation not permitted"))) {
    return says.missing(
        "no-new-privileges",
        "the engine can't start a program under it. AppArmor does this to Docker from the snap: "
        "install Docker from your distribution's or Docker's own packages, or use Podman");
  }
  if (says("opening seccomp profile (builtin)")) {
    return says.missing("seccomp",
                        fmt::format("update the client to Docker 23 or newer, or {}", seccomp_remedy));
  }
  if (says("dns and the network mode: none", "unknown mount option", "invalid mount option") &&
      engine == Engine::docker) {
    return says.error(ErrorKind::invalid_input,
                      fmt::format("the engine behind `docker` is Podman: set {} to podman", term("engine")));
  }
  if (says("unknown flag: ", "requires api version", "is too old. minimum supported api",
           "is too new. maximum supported api")) {
    return says.error(
        ErrorKind::invalid_input,
        "the engine or its client is too old: husk needs Docker 20.10 or Podman 4.3, or newer, and a "
        "client that suits the engine",
        "engine");
  }
  if (says("unknown runtime", "invalid runtime", "oci runtime \"")) {
    return says.error(
        ErrorKind::invalid_input,
        "the engine has no such runtime: install and register it, or leave out " + term("runtime"));
  }
  if (says("cannot run with network enabled in root network namespace")) {
    return says.error(
        ErrorKind::invalid_input,
        R"(this runsc can't set up a network on this kernel: register it with "runtimeArgs": ["--network=none"])",
        "runtime");
  }
  return std::nullopt;
}

std::optional<Error> diagnose_start(const ContainerOptions& container, std::string_view complaints) {
  const Complaints says(container.engine, complaints);
  const std::string rebuild =
      fmt::format("give {} one with CPython 3.9 or newer as `python3`, which {} can make", term("image"),
                  term("build_image()"));

  if (says("no such image", "image not known")) {
    return Error(
        ErrorKind::image_unusable,
        fmt::format("there is no image {}: make it with {} (add {} where there is no registry), or pull "
                    "it yourself",
                    container.image, term("build_image()"), term("from_host")),
        "image");
  }
  if (says("invalid reference format", "must be lowercase"))
    return says.error(ErrorKind::invalid_input, "the image's name isn't valid", "image");
  if (constexpr std::string_view mark = "husk-unusable: "; says(mark)) {
    return Error(ErrorKind::image_unusable, fmt::format("can't use the image {}: {}; {}", container.image,
                                                        text::excerpt(says.after(mark)), rebuild));
  }
  if (says("exec format error"))
    return says.error(ErrorKind::image_unusable, "the image is for another architecture: " + rebuild);
  if (says("python3") && says("not found", "no such file", "permission denied", "error finding executable")) {
    return says.error(ErrorKind::image_unusable, fmt::format("the image {} has no Python that can be run: {}",
                                                             container.image, rebuild));
  }
  if (says("fatal python error", "syntaxerror"))
    return says.error(ErrorKind::image_unusable, "the image's Python doesn't start: " + rebuild);
  if (auto error = diagnose_engine(container.engine, complaints)) return error;
  if (says("range of cpus"))
    return says.error(ErrorKind::invalid_input,
                      "the engine's host doesn't have that many CPUs: lower " + term("cpus"));
  if (says("always set the memory limit"))
    return says.missing("memory", "check for a wrapper that drops its flag");
  for (const std::string_view controller : {"cpu", "memory", "pids"}) {
    const bool cpu = controller == "cpu";
    if (!says(fmt::format("controller `{}` is not available", controller)) &&
        !(cpu && says("nanocpus can not be set", "cpu.max")))
      continue;
    return says.missing(cpu ? "cpus" : controller,
                        fmt::format("enable the {} cgroup controller; a rootless engine needs `Delegate=cpu "
                                    "memory pids` for systemd's user@.service",
                                    controller));
  }
  return std::nullopt;
}

bool ran_out_of_memory(Engine engine, const std::string& name, std::optional<int> client_status) {
  if (!dialect_of(engine).records_oom) {
    // Podman has no such event, and --rm takes OOMKilled away. But no script can send PID 1 a SIGKILL, so one
    // that Podman didn't send either is taken for the kernel's.
    if (client_status != 128 + SIGKILL) return false;
    const std::string events =
        ask(engine, {"events", "--stream=false", "--filter", "container=" + name, "--format", "{{.Status}}"},
            {.timeout = 2s})
            .out;
    return !text::contains(events, "kill") && !text::contains(events, "stop");
  }
  // The engine replays its recent events and then waits for more, so this stops at the container's last one.
  // An end time would depend on the engine's clock agreeing with ours.
  std::string events;
  const CancelToken seen_all;
  const auto on_out = [&](std::string_view piece) {
    events += piece;
    if (text::contains(events, "oom") || text::contains(events, "destroy")) seen_all.cancel();
  };
  ask(engine,
      {"events", "--since", "1", "--filter", "container=" + name, "--format",
       R"({{.Action}}={{index .Actor.Attributes "exitCode"}})"},
      {.timeout = 5s, .on_out = on_out, .cancel = seen_all});
  // On a busy host the `oom` event can be lost with the cgroup. Then the same reasoning holds as for Podman.
  const bool killed_by_kernel = text::contains(events, "start=") && text::contains(events, "die=137") &&
                                !text::contains(events, "kill=");
  return text::contains(events, "oom") || killed_by_kernel;
}

}  // namespace husk::engine::docker
