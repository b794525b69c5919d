// What has to work alike on every engine and runtime, beside the gate. `./dev engines` runs it on each.
#include <husk/batch.hpp>

#include "engine/driver.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

namespace husk::test {
namespace {

std::vector<Result> in_reused_batch(const std::vector<BatchJob>& jobs, const Options& each = {}) {
  std::vector<Result> results;
  BatchOptions options{.each = here(each), .jobs = 1, .reuse_containers = true};
  options.on_result = [&](const JobResult& job) {
    INFO((job.error ? job.error->what() : ""));
    CHECK(job.result);
    results.push_back(job.result.value_or(Result()));
  };
  run_batch(jobs, options);
  REQUIRE(results.size() == jobs.size());
  return results;
}

TEST_CASE("a reused batch keeps its container and wipes it between jobs", "[engine][portable]") {
  const BatchJob job{.code = R"(
import asyncio, os, sys
assert os.listdir("/dev/shm") == [] and not os.path.exists("left")
assert os.read(0, os.fstat(0).st_size) == b"input"
asyncio.run(asyncio.sleep(0))
for path in "left", "/dev/shm/left": open(path, "w").close()
print(os.uname().nodename)
)",
                     .input = "input"};
  const auto results = in_reused_batch(std::vector(6, job));
  for (const Result& result : results) {
    INFO(result.err);
    CHECK(result.succeeded());
    CHECK(result.out == results[0].out);
  }
}

TEST_CASE("a port or a name that a job leaves in use does not fail the next", "[engine][portable]") {
  const std::string listen = "import socket\nserver = socket.socket({}); server.bind({}); server.listen()\n";
  const std::string tcp = fmt::format(fmt::runtime(listen), "", "('127.0.0.1', 8000)");
  const std::string named = fmt::format(fmt::runtime(listen), "socket.AF_UNIX", "'\\0name'");
  const std::string connect =
      "client = socket.create_connection(server.getsockname()); server.accept()[0].close(); client.close()";
  // A socket that is in flight to itself outlives its process.
  const std::string keep =
      "one, other = socket.socketpair(); socket.send_fds(one, [b'!'], [server.fileno(), other.fileno()])";
  std::vector<BatchJob> jobs;
  jobs.insert(jobs.end(), 2, {.code = named + keep});
  if (here().engine != Engine::kubernetes) {  // A pod has no loopback.
    for (const std::string& code : {tcp + connect, tcp + keep}) jobs.insert(jobs.end(), 2, {.code = code});
  }
  for (const Result& result : in_reused_batch(jobs)) {
    INFO(result.err);
    CHECK(result.succeeded());
  }
}

TEST_CASE("a job's limits end it in a reused batch and spare the next", "[engine][portable]") {
  const std::string fill = "x = b'1' * (400 << 20)";
  const auto results = in_reused_batch(
      {{.code = fill},
       {.code = "import subprocess, sys; subprocess.run([sys.executable, '-c', \"" + fill + "\"])"},
       {.code = "while True: pass", .timeout = 500ms},
       {.code = "raise SystemExit(1)"},
       {.code = "pass"}},
      {.memory = MiB(128)});
  std::string outcomes;
  for (const Result& result : results) outcomes += std::string(to_string(result.outcome)) + " ";
  CHECK(outcomes == "out_of_memory out_of_memory timed_out exited exited ");
}

TEST_CASE("observing reports a raw call or says that the kernel source is missing", "[engine][portable]") {
  const auto finished =
      run_cli({"run", "--observe", "--json", "-c",
               "import ctypes, os; ctypes.CDLL(None).mkdir(b'/made-raw', 0); os.system('true')"});
  CHECK(finished.status == 0);
  const ContainerOptions container = here().container();
  const bool notifies = engine::driver_for(container).traits(container).notifies;
  CHECK_THAT(finished.out,
             contains("process_spawn") && contains(notifies ? "/made-raw" : "the kernel source is missing"));
}

}  // namespace
}  // namespace husk::test
