// A job's verdict depends on the job alone: not on the host's load, on husk being paused, or on other jobs.
#include <husk/batch.hpp>

#include <csignal>

#include "batch/results.hpp"
#include "support/catch.hpp"
#include "support/environment.hpp"
#include "support/sandbox.hpp"
#include "support/wrapper.hpp"

namespace husk::test {
namespace {

using namespace std::string_literals;

const char* const on_one_cpu = R"(if [ "$1" = run ]; then shift; set -- run --cpuset-cpus 0 "$@"; fi)";

std::vector<JobResult> results_of(const std::vector<BatchJob>& jobs, BatchOptions options) {
  std::vector<JobResult> results;
  options.each = here(options.each);
  options.on_result = [&](const JobResult& job) { results.push_back(job); };
  run_batch(jobs, options);
  REQUIRE(results.size() == jobs.size());
  for (const JobResult& job : results) {
    INFO((job.error ? job.error->what() : ""));
    REQUIRE(job.result);
  }
  return results;
}

TEST_CASE("waiting for the host's CPUs is not held against a job and buys an endless one nothing",
          "[engine]") {
  const ClientWrapper crowded(on_one_cpu);
  const ScopedVariable path("PATH", crowded.path());
  const std::string work = "import time\ndef work():\n    while time.process_time() < 0.6: pass\n";
  const std::vector<BatchJob> jobs{
      {.code = work + "work()"},
      {.code = work + "import os\nos.wait() if os.fork() else work()"},
      {.code = work + "import threading\nthreading.Thread(target=work).start()"},
      {.code = "while True: pass"},
      {.code = "import os\nfor _ in range(3): os.fork()\nos.nice(19)\nwhile True: pass"},
      {.code = "import time; time.sleep(60)"}};
  const auto results = results_of(jobs, {.each = {.timeout = 1s}, .jobs = 6});
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Result& result = *results[i].result;
    CAPTURE(i, results[i].reason, result.duration.count());
    CHECK(results[i].passed == (i < 3));
    CHECK(result.timed_out() == (i >= 3));
    CHECK(result.cpu_time < 1200ms);
    if (i < 3) CHECK(result.duration > 1s);
  }
}

TEST_CASE("a job that starves itself gets no more CPU time than its limit gives", "[engine]") {
  const auto results = results_of(
      {{.code = "import os\nfor _ in range(4): os.fork()\nwhile True: pass"}, {.code = "while True: pass"}},
      {.each = {.timeout = 1s, .cpus = 0.5}, .jobs = 1});
  for (const JobResult& job : results) {
    CHECK(job.result->timed_out());
    CHECK(job.result->cpu_time < 700ms);
  }
}

TEST_CASE("husk run says that a script was starved and keeps its wall time", "[engine]") {
  const ClientWrapper crowded(on_one_cpu);
  const process::Command spin{
      {"taskset", "--cpu-list", "0", "timeout", "60", "sh", "-c", "while :; do :; done"}};
  const process::Child first(spin);
  const process::Child second(spin);
  const auto finished =
      run_cli({"run", "-c", "while True: pass", "--timeout=1", "--json"}, "", {"PATH=" + crowded.path()});
  CHECK(finished.status == 124);
  CHECK(json::parse(finished.out).at("duration_s") < 2);
  CHECK_THAT(finished.err, contains("was starved") && !contains("--timeout"));
}

TEST_CASE("husk run says that a script's memory was full at the time limit", "[engine]") {
  const char* const code = R"(
import os, time
v2 = os.path.exists("/sys/fs/cgroup/memory.stat")
read = lambda name: open("/sys/fs/cgroup/" + ("" if v2 else "memory/") + name).read().split()
def held_for_good():
    counts = read("memory.stat")
    files = sum(int(counts[counts.index(key) + 1]) for key in ("active_file", "inactive_file"))
    return int(read("memory.current" if v2 else "memory.usage_in_bytes")[0]) - files
held = [b"x" * (200 << 20)]
while held_for_good() < 252 << 20: held.append(b"x" * (1 << 18))
time.sleep(60)
)";
  const auto finished = run_cli({"run", "-c", code, "--timeout=5", "--memory=256m"});
  CHECK(finished.status == 124);
  CHECK_THAT(finished.err, contains("memory full") && contains("--memory") && !contains("--timeout"));
}

TEST_CASE("a paused husk costs a job nothing", "[engine]") {
  const TempFolder folder;
  const json job{{"code", "import time; time.sleep(0.5); print('x' * (7 << 20))"}};
  process::Child husk({{HUSK_CLI, "batch", folder.write("jobs", "{\"code\": \"\"}\n" + job.dump()), "--reuse",
                        "--jobs=1", "--timeout=2", "--results", folder.path() / "results"}});
  REQUIRE(eventually(30s, [&] {
    return std::filesystem::exists(folder.path() / "results") &&
           !read_file(folder.path() / "results").empty();
  }));
  std::this_thread::sleep_for(200ms);
  kill(husk.pid(), SIGSTOP);
  std::this_thread::sleep_for(4s);
  kill(husk.pid(), SIGCONT);
  CHECK(process::finish(husk).status == 0);
  CHECK(column(read_file(folder.path() / "results"), "/duration_s")[1] > 2);
}

TEST_CASE("a job's output is buffered and still arrives at the time limit", "[engine]") {
  const std::vector<BatchJob> jobs{
      {.code = "import os; print('python'); os.write(1, b'direct\\n')"},
      {.code = "print('so far')\nwhile True: pass"},
      {.code = "print('so far'); sum(range(10 ** 12))"},
      {.code = "import sys, time; sys.stdout = open(1, 'w'); print('so far'); time.sleep(60)"}};
  const auto results =
      results_of(jobs, {.each = {.timeout = 500ms}, .jobs = 2, .reuse_containers = GENERATE(false, true)});
  CHECK(results[0].result->out == "direct\npython\n");
  for (std::size_t i = 1; i < results.size(); ++i) {
    CHECK(results[i].result->timed_out());
    CHECK(results[i].result->out == "so far\n");
  }
}

TEST_CASE("what a job brings is its own failure and changes no later verdict", "[engine]") {
  std::vector<BatchJob> jobs{{.code = "print(1)\0"s},
                             {.code = "\xff\xfep\0"s},
                             {.args = {"\0"s}},
                             {.env = {{"A", "\0"s}}},
                             {.test = "\0"s}};
  jobs.insert(jobs.end(), 5, {.env = {{"PYTHONHASHSEED", "many"}}});
  const std::size_t failing = jobs.size();
  jobs.insert(jobs.end(), 2, {.code = R"(
import socket
server = socket.socket(); server.bind(("127.0.0.1", 8000)); server.listen()
client = socket.create_connection(("127.0.0.1", 8000)); server.accept()[0].close(); client.close()
)"});
  // A socket that is in flight to itself outlives its process.
  jobs.insert(jobs.end(), 2, {.code = R"(
import socket
server = socket.socket(); server.bind(("127.0.0.1", 8001)); server.listen()
one, other = socket.socketpair()
socket.send_fds(one, [b"!"], [server.fileno(), other.fileno()])
)"});
  const auto results = results_of(jobs, {.jobs = 1, .reuse_containers = true});
  for (std::size_t i = 0; i < results.size(); ++i) {
    CAPTURE(i, results[i].reason, results[i].result->err);
    CHECK(results[i].passed == (i >= failing));
    CHECK((results[i].result->outcome == Outcome::not_started) == (i < failing));
  }
  CHECK_THAT(results[0].reason, contains("NUL"));
  CHECK_THAT(results[5].reason, contains("\"env\"") && contains("PYTHONHASHSEED"));
}

TEST_CASE("a failed start costs a batch nothing and a hung engine ends it", "[engine]") {
  const TempFolder folder;
  const std::string jobs = [] {
    std::string lines;
    for (int i = 0; i < 12; ++i) lines += "{\"code\": \"\"}\n";
    return lines;
  }();
  const ClientWrapper once("if [ \"$1\" = run ] && mkdir " + (folder.path() / "failed").string() +
                           " 2>/dev/null; then exit 125; fi");
  CHECK(run_cli({"batch", "-", "--jobs=1", "--reuse"}, jobs, {"PATH=" + once.path()}).status == 0);
  const ClientWrapper hung(R"([ "$1" != run ] || exec sleep 30)");
  const auto finished =
      run_cli({"batch", "-", "--jobs=2", "--start-timeout=0.2"}, jobs, {"PATH=" + hung.path()});
  CHECK(finished.status == 125);
  CHECK_THAT(finished.err, contains("5 had an error, 7 unfinished") && contains("--start-timeout"));
}

}  // namespace
}  // namespace husk::test
