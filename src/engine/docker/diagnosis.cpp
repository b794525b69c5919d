#include "engine/docker/diagnosis.hpp"

#include <fmt/format.h>

#include <csignal>

#include "engine/docker/client.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::engine::docker {

using namespace std::chrono_literals;

std::optional<Error> diagnose_start(const ContainerOptions& container, std::string_view complaints) {
  const std::string said = text::lower(complaints);
  const auto says = [&](auto... signs) { return (text::contains(said, signs) || ...); };
  const auto error = [&](ErrorKind kind, const std::string& message, std::string_view subject = {}) {
    return Error(
        kind,
        fmt::format("{} ({} said: {})", message, to_string(container.engine), text::excerpt(complaints)),
        subject);
  };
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
    return error(ErrorKind::invalid_input, "the image's name isn't valid", "image");
  if (constexpr std::string_view mark = "husk-unusable: "; says(mark)) {
    return Error(ErrorKind::image_unusable,
                 fmt::format("can't use the image {}: {}; {}", container.image,
                             text::excerpt(complaints.substr(said.find(mark) + mark.size())), rebuild));
  }
  if (says("exec format error"))
    return error(ErrorKind::image_unusable, "the image is for another architecture: " + rebuild);
  if (says("python3") && says("not found", "no such file", "permission denied", "error finding executable")) {
    return error(ErrorKind::image_unusable,
                 fmt::format("the image {} has no Python that can be run: {}", container.image, rebuild));
  }
  if (says("fatal python error", "syntaxerror"))
    return error(ErrorKind::image_unusable, "the image's Python doesn't start: " + rebuild);
  if (says("unknown runtime", "invalid runtime", "oci runtime \"")) {
    return error(ErrorKind::invalid_input,
                 "the engine has no such runtime: install and register it, or leave out " + term("runtime"));
  }
  if (says("cannot run with network enabled in root network namespace")) {
    return Error(ErrorKind::sandbox_failed,
                 "this runsc can't set up a network on this kernel: update gVisor, or register it with "
                 R"("runtimeArgs": ["--network=none"])");
  }
  if (says("range of cpus"))
    return error(ErrorKind::invalid_input,
                 "the engine's host doesn't have that many CPUs: lower " + term("cpus"));
  if (says("always set the memory limit")) {
    return error(
        ErrorKind::guard_missing,
        "the script wasn't run. The guard 'memory' isn't in force: check for a wrapper that drops its flag",
        "memory");
  }
  for (const std::string_view controller : {"cpu", "memory", "pids"}) {
    const bool cpu = controller == "cpu";
    if (!text::contains(said, fmt::format("controller `{}` is not available", controller)) &&
        !(cpu && says("nanocpus can not be set", "cpu.max")))
      continue;
    const std::string_view guard = cpu ? "cpus" : controller;
    return error(
        ErrorKind::guard_missing,
        fmt::format(
            "the script wasn't run. The guard '{}' isn't in force: enable the {} cgroup controller; a "
            "rootless engine needs `Delegate=cpu memory pids` for systemd's user@.service",
            guard, controller),
        guard);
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
