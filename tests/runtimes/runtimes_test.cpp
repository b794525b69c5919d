// The other places where scripts run: gVisor, Podman and an engine across a network.
#include <csignal>

#include "prove/listener.hpp"
#include "support/environment.hpp"
#include "support/errors.hpp"
#include "support/private_engine.hpp"
#include "support/sandbox.hpp"
#include "support/wrapper.hpp"

namespace husk::test {
namespace {

/// Runs the gate in a copy of this program, which the environment moves.
void check_gate() {
  const auto gate =
      process::run({{std::filesystem::read_symlink("/proc/self/exe"), "[gate]"}}, {.timeout = 280s});
  INFO(gate.out << gate.err);
  CHECK(gate.ok());
  CHECK_THAT(gate.out, contains("All tests passed"));
}

TEST_CASE("the gate holds under gVisor and a runtime's name is not believed", "[engine][gvisor]") {
  const PrivateEngine engine;
  const ScopedVariable host("DOCKER_HOST", engine.host());
  const ScopedVariable client("HUSK_ENGINE", "docker");
  const ScopedVariable runtime("HUSK_RUNTIME", "runsc");
  CHECK_THAT(refusal(ErrorKind::guard_missing, [] { run_code("", {.runtime = "runsc-in-name"}); }),
             contains("the kernel isn't gVisor"));
  CHECK_THAT(refusal(ErrorKind::guard_missing, [] { run_code("", {.runtime = "renamed"}); }),
             contains("the kernel is gVisor"));

  // Reuse works with no template, and a report with no kernel source passes no gate.
  const std::string job =
      R"json({"code": "import os; print(os.listdir()); open('a', 'w'); os.system('true')"})json"
      "\n";
  const auto batch = run_cli({"batch", "-", "--reuse", "--jobs=1", "--fail-on=network"}, job + job);
  CHECK_THAT(batch.err, contains("0 of 2 passed, 2 failed"));
  CHECK_THAT(batch.out, contains("the kernel source is missing") && contains(R"("source": "python")") &&
                            !contains("'a'"));
  check_gate();
}

TEST_CASE("a remote engine is reached through DOCKER_HOST and through a context", "[engine][remote]") {
  const std::string address = fmt::format("tcp://127.0.0.1:{}", proof::LoopbackListener().target().port);
  const PrivateEngine engine(address);
  const TempFolder config;
  const ScopedVariable docker_config("DOCKER_CONFIG", config.path());
  const ScopedVariable client("HUSK_ENGINE", "docker");
  engine_says({"context", "create", "remote", "--docker", "host=" + address});
  engine_says({"--host", engine.host(), "tag", "husk-python", "husk-test-only-remote"});

  for (const bool by_context : {false, true}) {
    const ScopedVariable host("DOCKER_HOST", by_context ? "" : address);
    const ScopedVariable context("DOCKER_CONTEXT", by_context ? "remote" : "");
    CHECK(run_code("print(input(), open('a').read())", {.image = "husk-test-only-remote",
                                                        .input = "in\n",
                                                        .files = {InputFile::from_memory("a", "file")}})
              .out == "in file\n");
    CHECK(run_code("while True: pass", {.timeout = 200ms}).timed_out());
    CHECK(engine_says({"ps", "--all", "--quiet"}).empty());
  }
}

TEST_CASE("the gate holds under Podman", "[engine][podman]") {
  const ScopedVariable client("HUSK_ENGINE", "podman");
  check_gate();
}

TEST_CASE("under Podman localhost resolves", "[engine][podman]") {
  CHECK(run_code("import socket; print(socket.gethostbyname('localhost'))", {.engine = Engine::podman}).out ==
        "127.0.0.1\n");
}

TEST_CASE("under Podman an OOM kill of the supervisor is named and leaves no file", "[engine][podman]") {
  // The memory belongs to no process, and the writer is smaller than the supervisor.
  const std::string code = R"(
import os
with open("/proc/self/oom_score_adj", "w") as file: file.write("0")
os.dup2(os.memfd_create("flood"), 1)
os.execvp("head", ["head", "-c", "200M", "/dev/zero"])
)";
  const TempFolder folder;
  const auto finished =
      process::run({.argv = {HUSK_CLI, "run", "--engine=podman", "--memory=64m", "--json", "-c", code},
                    .folder = folder.path()},
                   {.timeout = 120s});
  CHECK_THAT(finished.out, contains("out_of_memory") && contains(R"("cpu_s": null)"));
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("under Podman a killed caller leaves nothing and a killed container is no OOM",
          "[engine][podman]") {
  const ScopedVariable client("HUSK_ENGINE", "podman");
  const ClientWrapper wrapper;
  for (const bool kill_caller : {true, false}) {
    process::Child caller(
        {{HUSK_CLI, "run", "--timeout=100", "-c", "import time; print('up'); time.sleep(100)"},
         {"PATH=" + wrapper.path()}});
    REQUIRE(read_until(caller.out, "up\n") == "up\n");
    const auto running = wrapper.running();
    REQUIRE(running.size() == 1);
    if (kill_caller) {
      kill(caller.pid(), SIGKILL);
    } else {
      engine_says({"kill", running[0]});
      CHECK(process::finish(caller).status == 125);
    }
    CHECK(eventually(20s, [&] { return wrapper.existing().empty(); }));
  }
}

}  // namespace
}  // namespace husk::test
