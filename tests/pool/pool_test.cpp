#include <husk/pool.hpp>

#include <sys/wait.h>

#include <csignal>
#include <set>

#include "prove/claims.hpp"
#include "support/environment.hpp"
#include "support/errors.hpp"
#include "support/network.hpp"
#include "support/private_engine.hpp"
#include "support/programs.hpp"
#include "support/sandbox.hpp"
#include "support/wrapper.hpp"

namespace husk::test {
namespace {

constexpr std::string_view which_container = "import socket; print(socket.gethostname(), end='')";

PoolOptions pool_of(int size, bool reuse = false, const Options& options = {}) {
  PoolOptions pool = PoolOptions::like(here(options));
  pool.size = size;
  pool.reuse_containers = reuse;
  return pool;
}

/// The output of a job that has to succeed.
std::string printed(const Result& result) {
  INFO(result.err);
  REQUIRE(result.succeeded());
  return result.out;
}

std::string printed(Pool& pool, std::string_view code) {
  return printed(pool.detonate(code));
}

TEST_CASE("ordinary programs and every kind of end are the same through a pool", "[engine][pool]") {
  const bool reuse = GENERATE(false, true);
  INFO("reuse " << reuse);
  Pool pool(pool_of(2, reuse));
  const Detonator run = [&](std::string_view code, const Options& options) {
    return pool.detonate(code, options);
  };
  for (const auto check : {check_streams, check_interpreter, check_processes, check_endings, check_limits})
    check(run);
  const TempFolder folder;
  CHECK(pool.detonate_file(folder.write("mon résumé.py", "print(__file__)")).out ==
        "/tmp/work/mon résumé.py\n");
  CHECK_THAT(refusal(ErrorKind::invalid_input, [&] { pool.detonate("\xff\xfe"); }), contains("UTF-16"));
}

TEST_CASE("the gate holds through a pool", "[engine][pool]") {
  const bool reuse = GENERATE(false, true);
  const ListenerNetwork network;
  proof::Trial trial{here(), {}, network.target()};
  Pool shared(pool_of(2, reuse, trial.limits()));
  for (const proof::Definition& claim : proof::definitions()) {
    trial.detonate = [&](std::string_view code, const Options& options) {
      // One has a limit of its own, and a pool's containers are gone only once it is.
      const bool apart = claim.id == "cpu" || claim.id == "cleanup";
      return apart ? Pool(pool_of(1, reuse, options)).detonate(code, options)
                   : shared.detonate(code, options);
    };
    const proof::Verdict verdict = claim.try_on(trial);
    INFO("reuse " << reuse << ", " << claim.id << ": " << verdict.evidence);
    CHECK(verdict.held);
  }
}

TEST_CASE("each container serves one job for callers on many threads and none is left",
          "[engine][pool][threads]") {
  const ClientWrapper wrapper;
  const ScopedVariable path("PATH", wrapper.path());
  std::set<std::string> containers;
  {
    PoolOptions options = pool_of(2);
    options.max_queue = 1;
    Pool pool(options);
    std::vector<std::future<Result>> results(6);
    for (auto& result : results)
      result = std::async(std::launch::async, [&] { return pool.detonate(which_container); });
    for (auto& result : results) containers.insert(printed(result.get()));
  }
  CHECK(containers.size() == 6);
  CHECK(wrapper.existing().empty());
}

TEST_CASE("waiting is not charged to a job and a waiting job can be cancelled", "[engine][pool][threads]") {
  Pool pool(pool_of(1, true));
  const CancelToken token;
  std::string streamed;
  auto slow = pool.detonate_async("import time; time.sleep(2)");
  auto cancelled = pool.detonate_async("", {.cancel = token});
  auto quick = pool.detonate_async(
      "print(1)", {.timeout = 1s, .on_out = [&](std::string_view bytes) { streamed += bytes; }});
  token.cancel();
  CHECK(to_string(cancelled.get().outcome) == "cancelled");
  CHECK(slow.wait_for(0s) == std::future_status::timeout);
  CHECK(quick.get().succeeded());
  CHECK(streamed == "1\n");
}

TEST_CASE("a full queue holds its caller back and closing cancels all", "[engine][pool][threads]") {
  PoolOptions options = pool_of(1);
  options.max_queue = 1;
  Pool pool(options);
  auto running = pool.detonate_async("import time; time.sleep(60)", {.timeout = 60s});
  auto waiting = pool.detonate_async("");
  auto held_back = std::async(std::launch::async, [&] { return pool.detonate_async(""); });
  CHECK(held_back.wait_for(300ms) == std::future_status::timeout);
  pool.close();
  for (const Result& result : {running.get(), waiting.get(), held_back.get().get(), pool.detonate("")}) {
    CHECK(to_string(result.outcome) == "cancelled");
  }
}

TEST_CASE("a preloaded module is there unless the job has a file of that name", "[engine][pool]") {
  PoolOptions options = pool_of(1, GENERATE(false, true), {.env = {{"A", "pool's"}}});
  options.preload = {"json"};
  Pool pool(options);
  CHECK(pool.detonate("import os, sys; print('json' in sys.modules, os.environ['A'])").out ==
        "True pool's\n");
  CHECK(pool.detonate("import json", {.files = {InputFile::from_memory("json.py", "print('mine')")}}).out ==
        "mine\n");
  CHECK(pool.detonate(
                "import ctypes, socket; print(ctypes.CDLL(None).getppid() == 1, socket.socket().fileno())")
            .out == (options.reuse_containers ? "False 3\n" : "True 3\n"));
}

TEST_CASE("a pool that cannot start says why to each job", "[engine][pool]") {
  PoolOptions options = pool_of(1);
  options.preload = {"absent_module"};
  Pool pool(options);
  CHECK_THAT(refusal(ErrorKind::image_unusable, [&] { pool.wait_until_ready(); }),
             contains("No module named 'absent_module'"));
  CHECK_THAT(refusal(ErrorKind::image_unusable, [&] { pool.detonate(""); }), contains("absent_module"));
  CHECK_THAT(refusal(ErrorKind::invalid_input, [&] { pool.detonate("", {.memory = GiB(1)}); }),
             contains("can't change"));
  refusal(ErrorKind::invalid_input, [] { Pool({.size = 0}); });
}

TEST_CASE("a pool starts no more containers than the expected jobs unless more come",
          "[engine][pool][threads]") {
  const ClientWrapper wrapper;
  const ScopedVariable path("PATH", wrapper.path());
  PoolOptions options = pool_of(2);
  options.expected_jobs = 1;
  Pool pool(options);
  for (int job = 0; job < 2; ++job) {
    CHECK(pool.detonate("").succeeded());
    pool.wait_until_ready();
    CHECK(wrapper.existing().empty());
  }
}

TEST_CASE("one start that fails costs no job its result", "[engine][pool]") {
  const TempFolder folder;
  const ClientWrapper once("if [ \"$1\" = run ] && mkdir " + (folder.path() / "failed").string() +
                           " 2>/dev/null; then exit 1; fi");
  const ScopedVariable path("PATH", once.path());
  CHECK(Pool(pool_of(2)).detonate("").succeeded());
}

TEST_CASE("a container that dies while it waits is replaced", "[engine][pool]") {
  const ClientWrapper wrapper;
  const ScopedVariable path("PATH", wrapper.path());
  Pool pool(pool_of(1));
  pool.wait_until_ready();
  engine_says({"kill", wrapper.running().at(0)});
  CHECK(pool.detonate("print(1)").out == "1\n");
}

TEST_CASE("a pool survives an engine's restart without spinning", "[engine][pool][private]") {
  PrivateEngine engine;
  const ScopedVariable host("DOCKER_HOST", engine.host());
  const TempFolder folder;
  const auto starts = folder.write("starts", "");
  const ClientWrapper counting("[ \"$1\" != run ] || printf . >>" + starts.string());
  const ScopedVariable path("PATH", counting.path());
  {
    Pool pool({.size = 1});
    pool.wait_until_ready();
    engine.signal(SIGKILL);
    std::this_thread::sleep_for(3s);
    CHECK(read_file(starts).size() <= 7);
    refusal(ErrorKind::engine_unavailable, [&] { pool.detonate(""); });
    engine.restart();
    CHECK(pool.detonate("print(1)").out == "1\n");
    pool.close();
  }
  CHECK(counting.existing().empty());
}

TEST_CASE("a test runs in the script's namespace and has to reach its end", "[engine][pool]") {
  Pool pool(pool_of(1, true));
  const auto finished = [&](std::string_view code, const std::string& test) {
    return pool.detonate(code, {.test = test}).test_finished;
  };
  CHECK(finished("from re import *\ndef f(): return 1  # no newline", "assert f() == 1") == true);
  CHECK(finished("import sys; sys.exit(0)", "") == false);
  CHECK(finished("import os\ndef f(): os._exit(0)", "f()") == false);
  CHECK(!pool.detonate("").test_finished);
  const Result failed = pool.detonate("import os; print(os.listdir())", {.test = "assert os is None"});
  CHECK(failed.out == "['main.py']\n");
  CHECK(failed.test_finished == false);
  CHECK_THAT(failed.err, contains("assert os is None"));
}

TEST_CASE("reuse passes no file or process or memory or setting to the next job", "[engine][pool]") {
  using Words = std::vector<std::string>;
  PoolOptions options = pool_of(1, true);
  options.preload = {"random"};
  Pool pool(options);
  const auto look = [&] { return pool.detonate(fixtures::source("look_for_earlier_job.py")).out; };
  const std::string clean = look();
  REQUIRE_THAT(clean,
               contains("memory: 0\nfiles: [['home', 'work'], [], [], ['main.py']]\nprocesses: True\n"));

  const std::vector<std::pair<Words, std::optional<bool>>> attempts{
      {{"files"}, true},
      {{"settings"}, true},
      {{"ipc"}, true},
      {{"process"}, false},
      {{"template", "SIGKILL"}, false},
      {{"template", "SIGSTOP"}, false},
      {{"file_in_flight"}, {}}};  // The kernel may collect it before the wipe, or not.
  for (const auto& [args, kept] : attempts) {
    INFO(args.back());
    const std::string before = printed(pool, which_container);
    const Result attempt =
        pool.detonate(fixtures::source("pass_on_to_next_job.py"), {.input = "unread", .args = args});
    INFO(attempt.err);
    CHECK(attempt.succeeded());
    CHECK_THAT(attempt.out, !contains("reached the template"));
    if (args[0] == "ipc") CHECK(attempt.out == "-1 -1 -1\n");
    CHECK(look() == clean);
    if (kept) CHECK((printed(pool, which_container) == before) == *kept);
  }
  constexpr std::string_view draw = "import random; print(random.random())";
  CHECK(printed(pool, draw) != printed(pool, draw));
}

TEST_CASE("the search for an earlier job finds one in its own process", "[engine][pool]") {
  const Result result = run_code(std::string(fixtures::source("pass_on_to_next_job.py")) +
                                     std::string(fixtures::source("look_for_earlier_job.py")),
                                 {.args = {"settings"}});
  CHECK_THAT(result.out, !contains("memory: 0") && contains("settings: 0o777 7 99 False\nmarks: True True"));
}

TEST_CASE("a reused container is retired after a limit is hit", "[engine][pool]") {
  Pool pool(pool_of(1, true));
  for (const std::string_view code :
       {std::string_view("print('x' * 2000)"), std::string_view("import os; os.abort()"),
        std::string_view("import threading as t, time\nfor _ in range(70): t.Thread(target=time.sleep, "
                         "args=[.5]).start()")}) {
    const std::string before = printed(pool, which_container);
    CHECK(!pool.detonate(code, {.max_output = KiB(code.starts_with("print") ? 1 : 64)}).succeeded());
    CHECK(printed(pool, which_container) != before);
  }
}

TEST_CASE("a lease keeps one container for its jobs and wipes it between them", "[engine][pool][threads]") {
  const bool reuse = GENERATE(false, true);
  Pool pool(pool_of(1, reuse));
  const Job job{
      .code = "import os, socket; print(socket.gethostname(), os.listdir(), os.environ['A']); open('f', 'w')",
      .env = {{"A", "b"}}};
  std::string first;
  std::future<Result> other;
  {
    Lease lease = pool.lease();
    first = printed(lease.run(job));
    CHECK(first.ends_with(" ['main.py'] b\n"));
    other = pool.run_async({.code = std::string(which_container)});
    CHECK(printed(lease.run(job)) == first);
    CHECK(other.wait_for(0s) == std::future_status::timeout);
  }
  CHECK(!first.starts_with(printed(other.get())));
}

TEST_CASE("a pool throws in a forked child and still serves its parent", "[engine][pool]") {
  auto pool = std::make_unique<Pool>(pool_of(1));
  pool->wait_until_ready();
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    int refused = 0;
    for (const auto& call : std::vector<std::function<void()>>{
             [&] { pool->detonate(""); }, [&] { pool->wait_until_ready(); }, [&] { pool->close(); }}) {
      try {
        call();
      } catch (const Error& error) {
        refused += error.kind() == ErrorKind::invalid_input ? 1 : 0;
      }
    }
    pool.reset();
    _exit(refused);
  }
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(status == 3 << 8);
  CHECK(printed(*pool, "print(1)") == "1\n");
}

TEST_CASE("a preloaded numpy draws other numbers in each job", "[engine][pool]") {
  PoolOptions options = pool_of(1, true, {.image = "husk-test-data"});
  options.preload = {"numpy.random"};
  Pool pool(options);
  constexpr std::string_view draw = "import numpy; print(numpy.random.rand())";
  CHECK(printed(pool, draw) != printed(pool, draw));
}

}  // namespace
}  // namespace husk::test
