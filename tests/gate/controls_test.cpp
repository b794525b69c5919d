// Takes each guard away, and sees its claim fail. A claim that can't fail proves nothing.
#include <algorithm>

#include "engine/guards.hpp"
#include "gate/weakening.hpp"
#include "support/environment.hpp"
#include "support/errors.hpp"
#include "support/network.hpp"
#include "support/sandbox.hpp"
#include "support/wrapper.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

/// For the guards that are the host's own code: the limit is moved out of the fixture's reach.
std::string failure_with(std::string_view claim, const std::function<void(Options&)>& change) {
  const auto changed = [&](std::string_view code, Options options) {
    change(options);
    return detonate(code, options);
  };
  return failure_of(claim, {here(), changed});
}

Weakening without(std::initializer_list<const char*> ids) {
  Weakening weakening;
  for (const char* id : ids) weakening.guards[id] = {};
  return weakening;
}

const std::pair<std::string, std::string> stay_dumpable{"prctl(PR_SET_DUMPABLE, 0)  #", "pass  #"};
// A supervisor that finds itself root would drop the script's user itself.
const std::pair<std::string, std::string> stay_root{"IS_ROOT = os.getuid() == 0", "IS_ROOT = False"};

TEST_CASE("control network: on the listener's network the listener is reached", "[engine][control]") {
  const ListenerNetwork network;
  CHECK_THAT(
      failure_of("network", {.guards = {{"network", {"--network", network.name()}}}}, network.target()),
      contains("socket, urllib, look-up: reached") && contains("the listener was reached"));
}

TEST_CASE("control filesystem: the write lands without --read-only and --user which overlap",
          "[engine][control]") {
  CHECK_THAT(failure_of("filesystem", without({"read-only"})), contains("Permission denied"));
  Weakening both = without({"read-only", "user"});
  both.guest = {stay_root};
  CHECK_THAT(failure_of("filesystem", both), contains("/, /etc, /usr: written"));
}

TEST_CASE("control writable: /dev/mqueue takes files unless it is covered", "[engine][control]") {
  CHECK_THAT(failure_of("writable", without({"mqueue"})), contains("/dev/mqueue"));
}

TEST_CASE("control writable: the check from inside catches each way in which a mount can be written",
          "[engine][control]") {
  const auto refusal_with = [](const Flags& mounts) {
    return refusal(ErrorKind::guard_missing, [&] {
      run::detonate({}, here(), overrides_for({.guards = {{"healthcheck", mounts}}}, true));
    });
  };
  // Open to all, to the script's group, and to nobody but with the script as the owner. The last two are
  // closed.
  CHECK_THAT(refusal_with({"--tmpfs=/a b:mode=1777", "--tmpfs=/group:mode=770,gid=65534",
                           "--tmpfs=/own:mode=0,uid=65534", "--tmpfs=/unlisted:mode=711",
                           "--tmpfs=/shown:mode=755", "--tmpfs=/shut:mode=700"}),
             contains(R"(/a\040b)") && contains("/group") && contains("/own") && contains("/unlisted") &&
                 !contains("/shown") && !contains("/shut"));

  namespace fs = std::filesystem;
  const TempFolder folder;
  fs::permissions(folder.write("deep/er/file", ""), fs::perms::all);
  CHECK_THAT(refusal_with({"--volume", (folder.path() / "deep").string() + ":/folder", "--volume",
                           (folder.path() / "deep/er/file").string() + ":/file"}),
             contains("/folder") && contains("/file"));
}

TEST_CASE("control processes: the forks all succeed", "[engine][control]") {
  CHECK_THAT(failure_of("processes", without({"pids"})), contains("succeeded=100 blocked=0"));
}

TEST_CASE("control privileges: the calls succeed without --user and --cap-drop which overlap",
          "[engine][control]") {
  Weakening weakening = without({"user", "capabilities"});
  weakening.guest = {stay_root};
  weakening.filter = false;  // It denies device nodes too.
  CHECK_THAT(failure_of("privileges", weakening),
             contains("raw socket, mknod, chown, chroot, setgid, setuid: allowed; uid: 0"));
}

TEST_CASE("control privileges: without no-new-privileges the filter cannot be set and nothing runs",
          "[engine][control]") {
  CHECK_THAT(refusal(ErrorKind::image_unusable, [] { run_weakened("", without({"no-new-privileges"})); }),
             contains("prctl: Permission denied"));
}

TEST_CASE("control time: with the limit out of reach the script reaches its end", "[engine][control]") {
  CHECK_THAT(failure_with("time",
                          [](Options& options) {
                            options.timeout = 30s;
                            options.args = {"1.5"};
                          }),
             contains("exited with 0"));
}

TEST_CASE("control output: with the limit out of reach all of the flood is kept", "[engine][control]") {
  CHECK_THAT(failure_with("output", [](Options& options) { options.max_output = MiB(8); }),
             contains("exited with 4 MiB of 4 MiB kept"));
}

TEST_CASE("control memory: the flood is allocated", "[engine][control]") {
  CHECK_THAT(failure_of("memory", without({"memory", "swap"})), contains("exited with 0"));
}

TEST_CASE("control cpu: the script gets more than its share", "[engine][control]") {
  // The weight gives it a whole CPU even while other tests keep the machine busy.
  CHECK_THAT(failure_of("cpu", {.guards = {{"cpus", {"--cpu-shares=262144"}}}}), contains("% of a CPU"));
}

TEST_CASE("control scratch: the floods all fit and the programs run", "[engine][control]") {
  const Weakening roomy{
      .guards = {{"tmp", {"--tmpfs", "/tmp:exec,size=64m"}}, {"shm", {"--tmpfs", "/dev/shm:exec,size=64m"}}}};
  CHECK(failure_of("scratch", roomy) == "/tmp, /dev/shm: all written; /tmp program, /dev/shm program: ran");
  CHECK_THAT(failure_of("inodes", roomy), contains("all made"));
}

TEST_CASE("control descriptors: the flood is held and core dumps are allowed", "[engine][control]") {
  // An engine's own defaults vary, so the limits are raised and not just dropped.
  CHECK_THAT(failure_of("descriptors", {.guards = {{"nofile", {"--ulimit", "nofile=4096"}},
                                                   {"core", {"--ulimit", "core=1"}}}}),
             contains("descriptors: all held; core limit: 1"));
}

TEST_CASE("control secrets: the proxy gets in without the blanks and the allow list which overlap",
          "[engine][control]") {
  const TempFolder config;
  config.write("config.json",
               R"({"proxies": {"default": {"httpsProxy": "http://user:made-up@127.0.0.1:9"}}})");
  const ScopedVariable docker_config("DOCKER_CONFIG", config.path());
  Weakening weakening = without({"proxies"});
  weakening.guest = {{"for name in _FROM_IMAGE", "for name in os.environb"}};
  CHECK_THAT(failure_of("secrets", weakening), contains("HTTPS_PROXY"));
}

TEST_CASE("control secrets: the engine's search domain gets in", "[engine][control]") {
  // What the host has to leak varies, so the flag stands in for it. Nothing is looked up.
  CHECK_THAT(failure_of("secrets", {.guards = {{"resolver", {"--dns-search", "localdomain"}}}}),
             contains("localdomain"));
}

TEST_CASE("control log: the engine keeps a log", "[engine][control]") {
  CHECK_THAT(failure_of("log", {.guards = {{"log", {"--log-driver", "json-file"}}}}), contains("json-file"));
}

TEST_CASE("control syscalls: the engine's filter alone lets netlink through", "[engine][control]") {
  // A newer engine denies some of the others itself.
  CHECK_THAT(failure_of("syscalls", {.filter = false}),
             contains("netlink") && contains("allowed") && contains("inotify, shmget: EINVAL"));
}

TEST_CASE("control supervisor: without the filter it can be slowed", "[engine][control]") {
  CHECK(failure_of("supervisor", {.filter = false}) ==
        "limits, priority, user's priority, affinity: allowed");
}

TEST_CASE("control supervisor: a dumpable one is spoken for", "[engine][control]") {
  // The pipe's owner protects it too where the engine doesn't hand it to the container's user.
  CHECK_THAT(failure_of("supervisor", {.guest = {stay_dumpable}}),
             contains("exited with 0") || contains("frames: allowed"));
}

TEST_CASE("control supervisor: it is killed if it handles SIGINT or is not PID 1", "[engine][control]") {
  const Weakening weakening =
      GENERATE(Weakening{.guest = {{"signal.signal(signal.SIGINT, signal.SIG_DFL)", "pass"}}},
               Weakening{.guards = {{"entrypoint", {"--entrypoint", "timeout"}}}});
  if (weakening.guest.empty()) {
    // `timeout` takes PID 1 as an init would, which not every host has.
    const ClientWrapper wrapper(
        R"(args=(); for a; do [ "$a" = -I ] && args+=(20 python3); args+=("$a"); done; set -- "${args[@]}")");
    const ScopedVariable path("PATH", wrapper.path());
    CHECK_THAT(refusal(ErrorKind::sandbox_failed, [&] { failure_of("supervisor", weakening); }),
               contains("ended before"));
    CHECK_THAT(
        refusal(ErrorKind::guard_missing, [&] { run::detonate({}, here(), overrides_for(weakening, true)); }),
        contains("'init'"));
  } else {
    CHECK_THAT(refusal(ErrorKind::sandbox_failed, [&] { failure_of("supervisor", weakening); }),
               contains("KeyboardInterrupt"));
  }
}

TEST_CASE("control supervisor: the script shares its session and its OOM score", "[engine][control]") {
  CHECK(failure_of("supervisor",
                   {.guest = {{"os.setsid()", "pass"}, {"file.write(b\"1000\")", "file.write(b\"1\")"}}}) ==
        "session: shared; oom score: 1");
}

TEST_CASE("control neighbours: with shared namespaces the other run is seen", "[engine][control]") {
  const std::string first = "husk-test-" + std::to_string(getpid());
  bool second = false;
  const auto sharing = [&](std::string_view code, const Options& options) {
    // The first has no network, so joining it gives the second none either.
    const Flags joined{"--network=container:" + first, "--pid=container:" + first};
    if (!std::exchange(second, true))
      return run_weakened(code, {.guards = {{"healthcheck", {"--name", first}}}}, options);
    return run_weakened(code, {.guards = {{"network", joined}, {"resolver", {}}}}, options);
  };
  CHECK(failure_of("neighbours", {here(), sharing}) == "processes: many; socket: reached");
}

TEST_CASE("control cleanup: without --rm the container stays", "[engine][control]") {
  const ClientWrapper remover;
  const ScopedVariable path("PATH", remover.path());
  CHECK_THAT(failure_of("cleanup", without({"remove"})), contains("its container was exited"));
}

TEST_CASE("control sessions: with shared namespaces the other session is seen", "[engine][control]") {
  const std::string first = "husk-test-" + std::to_string(getpid());
  bool second = false;
  const auto sharing = [&] {
    const Flags joined{"--network=container:" + first, "--pid=container:" + first};
    return overrides_for(std::exchange(second, true) ? Weakening{{{"network", joined}, {"resolver", {}}}}
                                                     : Weakening{{{"healthcheck", {"--name", first}}}});
  };
  CHECK(failure_of("sessions", {here(), detonate, {}, sharing}) == "processes: many; socket: reached");
}

TEST_CASE("control aftermath: a supervisor that doesn't end with its stream keeps the daemon alive",
          "[engine][control]") {
  const ClientWrapper remover;
  const ScopedVariable path("PATH", remover.path());
  const Weakening deaf{.guest = {{"if not data:\n            os._exit(0)",
                                  "if not data:\n            time.sleep(4.5)\n            os._exit(0)"}}};
  bool second = false;
  const auto weakened = [&] {
    return overrides_for(std::exchange(second, true) ? deaf : without({"remove"}));
  };
  CHECK_THAT(failure_of("aftermath", {here({.timeout = 2s}), detonate, {}, weakened}),
             contains("its container was exited") && contains("dropped it was running"));
}

TEST_CASE("every guard is missed when it alone is taken away or else has its effective value",
          "[engine][control]") {
  const std::map<std::string_view, std::pair<std::string, std::string>> by_value{
      {"resolver", {".HostConfig.DnsSearch", "[.]"}},
      {"log", {".HostConfig.LogConfig.Type", "none"}},
      {"cgroupns", {".HostConfig.CgroupnsMode", "private"}},
      {"init", {".HostConfig.Init", "false"}},
      {"entrypoint", {".Config.Entrypoint", "[python3]"}},
      {"healthcheck", {".Config.Healthcheck.Test", "[NONE]"}},
      {"remove", {".HostConfig.AutoRemove", "true"}},
      {"swap", {".HostConfig.MemorySwap", "134217728"}}};
  proof::Trial{here(), detonate}.hold("attempt_linger.py", [&](std::string_view line) {
    for (const auto& [guard, setting] : by_value) {
      CHECK(engine_says({"inspect", "--format", "{{" + setting.first + "}}",
                         std::string(proof::reported(line, "container"))}) == setting.second);
    }
  });

  const ListenerNetwork network;
  std::map<std::string, Flags> weak{{"network", {"--network", network.name()}},
                                    {"proxies", {"--env", "https_proxy=made-up"}},
                                    {"core", {"--ulimit", "core=1"}},
                                    {"nofile", {"--ulimit", "nofile=4096"}}};
  for (const engine::Guard& guard : engine::guards) {
    if (by_value.contains(guard.id)) continue;
    const std::string id(guard.id);
    CAPTURE(id);
    const Error error =
        error_of([&] { run::detonate({}, here(), overrides_for({.guards = {{id, weak[id]}}}, true)); });
    CHECK(to_string(error.kind()) == "guard_missing");
    CHECK(std::ranges::count(text::split(error.subject(), " "), guard.evidence) == 1);
  }
}

TEST_CASE("the check from inside refuses a weakened container and names each guard", "[engine][control]") {
  const ListenerNetwork network;
  Weakening weakening = without({"user", "capabilities", "no-new-privileges", "read-only", "tmp", "shm",
                                 "mqueue", "memory", "swap", "cpus", "pids"});
  weakening.guards["network"] = {"--network", network.name()};
  weakening.guards["proxies"] = {"--env", "https_proxy=made-up"};
  weakening.guards["core"] = {"--ulimit", "core=1"};
  weakening.guards["nofile"] = {"--ulimit", "nofile=4096", "--security-opt", "seccomp=unconfined"};
  weakening.guest = {stay_dumpable};
  bool ran = false;
  const std::string message = refusal(ErrorKind::guard_missing, [&] {
    run::detonate({.code = "print(1)"}, here({.on_out = [&](std::string_view) { ran = true; }}),
                  overrides_for(weakening, true));
  });
  CHECK(!ran);
  for (const char* guard :
       {"network", "user", "capabilities", "no-new-privileges", "read-only", "tmp", "shm", "mounts", "memory",
        "cpus", "pids", "proxies", "core", "nofile", "seccomp", "supervisor"}) {
    CHECK_THAT(message, contains(fmt::format("The guard '{}'", guard)));
  }
}

}  // namespace
}  // namespace husk::test
