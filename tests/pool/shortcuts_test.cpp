// A pool's interpreter waits for its job, has modules warm, and skips its shutdown. None of that may show.
#include <husk/pool.hpp>

#include <fstream>

#include "engine/traits.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/sandbox.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

std::vector<std::pair<std::string, Job>> read_programs() {
  std::vector<std::pair<std::string, Job>> programs;
  std::ifstream file(in_checkout("tests/pool/shortcuts.txt"));
  std::string* code = nullptr;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("== ")) {
      code = &programs.emplace_back(line.substr(3), Job{.collect_files = true}).second.code;
    } else if (line.starts_with("-- file ")) {
      code = &programs.back().second.files.emplace_back(Job::File{line.substr(8)}).content;
    } else if (code != nullptr) {
      *code += line + "\n";
    }
  }
  return programs;
}

/// The same job, run by an interpreter that husk has no hook in.
Job in_new_interpreter(Job job) {
  job.files.push_back({job.name, job.code});
  job.name = "start.py";
  job.code =
      "import os, sys; os.unlink(__file__); os.execv(sys.executable, [sys.executable, '/tmp/work/main.py'])";
  return job;
}

std::vector<std::string> all_that_shows(const Result& result) {
  std::vector<std::string> parts{result.out, result.err, std::string(to_string(result.outcome)),
                                 std::to_string(result.exit_code.value_or(-1))};
  for (const auto& file : result.files) parts.push_back(file.path + ": " + file.content);
  return parts;
}

PoolOptions one_container(bool reuse) {
  PoolOptions options = PoolOptions::like(here());
  options.size = 1;
  options.reuse_containers = reuse;
  return options;
}

TEST_CASE("a reused container gives what a new interpreter gives", "[engine][pool][python]") {
  const auto programs = read_programs();
  REQUIRE(programs.size() > 30);
  Pool pool(one_container(true));
  for (const auto& [title, job] : programs) {
    INFO(title);
    const Result expected = pool.run(in_new_interpreter(job));
    CHECK(!(expected.out + expected.err).empty() + expected.files.size() > 0);
    CHECK(all_that_shows(pool.run(job)) == all_that_shows(expected));
  }
}

TEST_CASE("the shortcuts are taken for an ordinary program", "[engine][pool][python]") {
  // Only the shutdown raises these events, and only a module that wasn't warm runs code.
  const std::string program = R"py(
import os, sys
sys.addaudithook(lambda event, _, write=os.write: event.startswith(("cpython.", "exec")) and write(1, b"slow"))
import collections, json, random, re, typing
class Shape(typing.List[int]): pass
)py";
  PoolOptions options = one_container(true);
  Pool pool(options);
  CHECK(pool.run(in_new_interpreter({.code = program})).out.starts_with("slow"));
  const bool forks = !text::contains(options.runtime, "runsc");
  CHECK(pool.run({.code = program}).out.empty() == forks);
  CHECK(pool.run({.code = program, .env = {{"PYTHONUNBUFFERED", ""}}}).out.empty() == forks);
}

TEST_CASE("a waiting interpreter can buffer its output as one that was started so",
          "[engine][pool][python]") {
  Pool pool(one_container(GENERATE(false, true)));
  Job job{.code = R"py(
import os, sys, time
for text in sys.stdout, sys.stderr:
    print(text, type(text.buffer), sys.getsizeof(text.buffer))
    print(text.line_buffering, text.write_through, text.errors, text.seekable())
os.write(1, repr(os.environ.get("PYTHONUNBUFFERED")).encode())
time.sleep(30)
)py",
          .env = {{"PYTHONUNBUFFERED", ""}},
          .timeout = 300ms,
          .fair_timeout = true};
  const Result warm = pool.run(job);
  CHECK_THAT(warm.out, Catch::Matchers::StartsWith("None<_io.TextIOWrapper name='<stdout>'"));
  job.env["STARTS"] = "another interpreter";
  CHECK(all_that_shows(warm) == all_that_shows(pool.run(job)));
}

TEST_CASE("a job that kills the template still ends with its own exit code", "[engine][pool]") {
  Pool pool(one_container(true));
  // The template has to be woken by the signal, and to run only after the job's end.
  const Job job{.code = "import os, time; time.sleep(0.02); os.kill(os.getppid(), 9); os._exit(7)",
                .timeout = 3s};
  for (int round = 0; round < 5; ++round) CHECK(pool.run(job).exit_code == 7);
}

TEST_CASE("a script of any name gets the waiting interpreter", "[engine][pool][python]") {
  PoolOptions options = one_container(GENERATE(false, true));
  options.preload = {"colorsys"};
  Pool pool(options);
  const Result result =
      pool.run({.code = "import sys; print('colorsys' in sys.modules, __file__, sys.argv)\n1 / 0",
                .name = "mon résumé.py"});
  CHECK(result.out == "True /tmp/work/mon résumé.py ['/tmp/work/mon résumé.py']\n");
  CHECK_THAT(result.err, contains("File \"/tmp/work/mon résumé.py\", line 2"));
}

TEST_CASE("a timeout leaves a reused container clean and in use", "[engine][pool][python]") {
  Pool pool(one_container(true));
  const Job look{.code =
                     "import os, socket\n"
                     "print(socket.gethostname(), os.listdir(), sum(map(str.isdigit, os.listdir('/proc'))))"};
  const std::string before = pool.run(look).out;
  const bool has_template = engine::runtime_traits(here().runtime).shields_peers;
  CHECK(before.ends_with(has_template ? " ['main.py'] 3\n" : " ['main.py'] 2\n"));
  const Job endless{.code = "import os, time; open('f', 'w'); os.fork(); time.sleep(30)", .timeout = 200ms};
  CHECK(pool.run(endless).timed_out());
  CHECK(pool.run(look).out == before);
}

TEST_CASE("the limit on CPU time counts all of a job's processes and no sleep", "[engine][pool][python]") {
  Pool pool(one_container(true));
  const auto run = [&](const std::string& code) {
    return pool.run({.code = code, .timeout = 60s, .cpu_time = 300ms});
  };
  CHECK(run("import time; time.sleep(0.6)").succeeded());
  const Result spun = run(R"py(
import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
for _ in range(50):
    if os.fork() == 0:
        while time.process_time() < 0.1: pass
        os._exit(0)
    time.sleep(0.1)
)py");
  CHECK(spun.timed_out());
  CHECK(spun.out_of_cpu_time);
  CHECK(spun.cpu_time >= Seconds(300ms));
}

}  // namespace
}  // namespace husk::test
