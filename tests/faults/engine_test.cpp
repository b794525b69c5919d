// Faults with real containers.
#include <fmt/format.h>

#include <future>
#include <random>

#include "faults/stand_in.hpp"
#include "support/catch.hpp"
#include "support/leaks.hpp"
#include "support/private_engine.hpp"
#include "support/sandbox.hpp"
#include "support/wrapper.hpp"

namespace husk::test {
namespace {

constexpr std::string_view sleeper = "import time; print('up'); time.sleep(60)";

/// A run on the private engine, on another thread.
class Background {
 public:
  Background(std::string_view code, Options options) {
    options.on_out = [this](std::string_view) { spoke_ = true; };
    seen_ = std::async(std::launch::async, [=] { return observe([&] { return detonate(code, options); }); });
  }

  bool started() const {
    return eventually(30s, [this] { return spoke_.load(); });
  }

  void check_cleanup_fails_by(process::Deadline deadline) {
    CHECK(seen_.wait_until(deadline) == std::future_status::ready);
    const Observed seen = seen_.get();
    INFO(seen.message);
    CHECK(seen.ending == "cleanup_failed");
    CHECK_THAT(seen.message, contains("docker rm -fv husk-"));
  }

 private:
  std::atomic<bool> spoke_ = false;
  std::future<Observed> seen_;
};

TEST_CASE("a daemon that freezes or dies gives an error that names the container", "[engine][faults][slow]") {
  PrivateEngine engine;
  const ScopedVariable host("DOCKER_HOST", engine.host());
  const auto none_running = [] {
    const auto listing = process::run({{"docker", "ps", "--quiet"}});
    return listing.ok() && listing.out.empty();
  };
  {
    Background running(sleeper, {.timeout = 3s});
    REQUIRE(running.started());
    engine.signal(SIGSTOP);
    Background starting(sleeper, {.start_timeout = 1s});
    const auto bound = process::after(19s);
    running.check_cleanup_fails_by(bound);
    starting.check_cleanup_fails_by(bound);
    engine.signal(SIGCONT);
    CHECK(eventually(10s, none_running));
  }
  Background running(sleeper, {.timeout = 60s});
  REQUIRE(running.started());
  engine.signal(SIGKILL);
  running.check_cleanup_fails_by(process::after(6s));
  CHECK(observe([] { return detonate(""); }).ending == "engine_unavailable");
  engine.restart();
  CHECK(eventually(10s, none_running));
  CHECK(detonate("print(1)").out == "1\n");
}

TEST_CASE("a client that is killed under a running script is sandbox_failed and leaves nothing",
          "[engine][faults]") {
  const TempFolder folder;
  const ClientWrapper wrapper(fmt::format("[ $1 != run ] || echo -n $$ >{}/pid", folder.path().string()));
  const ScopedVariable path("PATH", wrapper.path());
  const LeakWatch leaks;
  bool sent = false;
  const auto on_out = [&](std::string_view) {
    if (!std::exchange(sent, true)) kill(std::stoi(read_file(folder.path() / "pid")), SIGKILL);
  };
  const Observed seen = observe([&] { return run_code(sleeper, {.timeout = 30s, .on_out = on_out}); });
  INFO(seen.message);
  CHECK(seen.ending == "sandbox_failed");
  CHECK(seen.took < 15s);
  CHECK(wrapper.existing().empty());
  CHECK(leaks.found().empty());
}

TEST_CASE("a caller that is stopped at random moments gets the right result", "[engine][faults]") {
  const ClientWrapper wrapper;
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): the moments are to be repeatable
  process::Child cli(
      {{HUSK_CLI, "run", "-c", "import time\nfor i in range(9): print(i, end=''); time.sleep(0.05)\nexit(3)"},
       {"PATH=" + wrapper.path()}});
  for (int round = 0; round < 200 && !cli.wait(process::after(1ms * (random() % 20))); ++round) {
    kill(cli.pid(), SIGSTOP);
    std::this_thread::sleep_for(1ms * (random() % 200));
    kill(cli.pid(), SIGCONT);
  }
  const auto finished = process::finish(cli);
  CHECK(finished.status == 3);
  CHECK(finished.out == "012345678");
  CHECK(wrapper.existing().empty());
}

TEST_CASE("a caller that ignores SIGCHLD gets its result and leaves nothing", "[engine][faults]") {
  const ClientWrapper wrapper;
  const ScopedVariable path("PATH", wrapper.path());
  const auto old_handler = std::signal(SIGCHLD, SIG_IGN);
  const Observed seen = observe([] { return run_code("exit(3)"); });
  std::signal(SIGCHLD, old_handler);
  INFO(seen.message);
  CHECK(seen.result.exit_code == 3);
  CHECK(wrapper.existing().empty());
}

TEST_CASE("a caller with closed standard streams gets its result and its files", "[engine][faults]") {
  const TempFolder out;
  const auto finished =
      process::run({{"sh", "-c", R"(exec "$@" <&- >&- 2>&-)", "sh", HUSK_CLI, "run", "--out", out.path(),
                     "-c", "import sys; open('a', 'w').write(repr(sys.stdin.read())); exit(3)"}});
  CHECK(finished.status == 3);
  CHECK(read_file(out.path() / "a") == "''");
}

TEST_CASE("concurrent callers each get their own result", "[engine][threads]") {
  const ClientWrapper wrapper;
  const ScopedVariable path("PATH", wrapper.path());
  const LeakWatch leaks;
  std::vector<std::future<std::string>> callers(4);
  for (std::size_t i = 0; i < callers.size(); ++i) {
    callers[i] = std::async(std::launch::async, [i] {
      std::string streamed;
      const Result result =
          run_code("print(input())", {.timeout = 60s,
                                      .input = std::to_string(i),
                                      .on_out = [&](std::string_view bytes) { streamed += bytes; }});
      return streamed + result.out;
    });
  }
  for (std::size_t i = 0; i < callers.size(); ++i) CHECK(callers[i].get() == fmt::format("{0}\n{0}\n", i));
  CHECK(wrapper.existing().empty());
  CHECK(leaks.found().empty());
}

}  // namespace
}  // namespace husk::test
