#include <fmt/format.h>
#include <husk/batch.hpp>

#include <csignal>

#include "batch/results.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/sandbox.hpp"
#include "support/wrapper.hpp"

namespace husk::test {
namespace {

namespace fs = std::filesystem;

std::string lines_of(const std::vector<json>& jobs) {
  std::string lines;
  for (const json& job : jobs) lines += job.dump() + "\n";
  return lines;
}

json code(const std::string& text) {
  return {{"code", text}};
}

/// Each run of it prints something else, which shows whether a result was kept.
const char* const stamp = "import os; print(os.urandom(8).hex())";

TEST_CASE("a batch judges each job and reports in input order, past lines that are wrong", "[engine]") {
  const TempFolder folder;
  folder.write("sub/named.py", "import os; print(os.path.basename(__file__))");
  const std::string jobs = folder.write("jobs.jsonl", R"json(
{"id": "slow", "code": "import time; time.sleep(30)", "timeout_s": 0.5}
{"code": "import os, sys; print(input(), sys.argv[1], os.environ['A'], os.environ['B'], open('d/f').read())", "stdin": "i", "args": ["a"], "env": {"A": "job"}, "files": {"d/f": "f"}, "expect_stdout": "i a job all f\r\n"}
{"id": 40, "code": "print(1)", "expect_stdout": "2"}
not json
{"id": "<test>", "code": "x = 1", "test": "assert x == 1"}
{"code": "import sys; sys.exit(0)", "test": "pass"}
{"code": "import os\ndef f(): os._exit(0)", "test": "f()"}
{"id": "slow", "code": ""}
{"script": "sub/named.py", "expect_stdout": "named.py"}
{"code": "", "files": {"../up": ""}}
{"code": "import sys; assert 'decimal' in sys.modules"}
)json");
  const auto finished = run_cli({"batch", jobs, "--reuse", "--jobs=2", "--env=A=all", "--env=B=all",
                                 "--preload=decimal", "--junit", folder.path() / "report.xml"});
  INFO(finished.out << finished.err);
  CHECK(finished.status == 125);
  CHECK(column(finished.out, "/id") == json{"slow", 3, 40, 5, "<test>", 7, 8, "slow", 10, 11, 12});
  CHECK(column(finished.out, "/passed") ==
        json{false, true, false, false, true, false, false, false, true, false, true});
  const json reasons = column(finished.out, "/reason");
  CHECK(reasons[0] == "timed out after 0.5 s");
  CHECK(reasons[5] == "exited before the test reached its end");
  CHECK(reasons[6] == reasons[5]);
  const json errors = column(finished.out, "/error/message");
  CHECK_THAT(errors[3].dump(), contains("line 5: it isn't valid JSON"));
  CHECK_THAT(errors[7].dump(), contains("line 9: the id 'slow' repeats that of line 2"));
  CHECK_THAT(errors[9].dump(), contains("line 11: ") && contains("../up"));
  CHECK_THAT(finished.err, contains("4 of 11 passed, 4 failed, 3 had an error") &&
                               contains("(7 exited, 1 timed_out)") && !contains("\r"));
  const char* const count =
      "import sys, xml.etree.ElementTree as x; t = x.parse(sys.argv[1]);"
      "print(*(len(t.findall('.//' + n)) for n in ('testcase', 'failure', 'error')))";
  CHECK(process::run({{"python3", "-c", count, folder.path() / "report.xml"}}).out == "11 4 3\n");
}

TEST_CASE("scripts keep their names, and a terminal gets a progress bar", "[engine]") {
  const TempFolder folder;
  const std::string good = folder.write("good.py", "");
  const std::string bad = folder.write("bad.py", "1 / 0");
  const std::string results = folder.path() / "results";
  const auto finished = process::run({{"python3", in_checkout("tests/cli/terminal.py"), "no prompt", "",
                                       HUSK_CLI, "batch", good, bad, "--results", results}},
                                     {.timeout = 60s});
  CHECK(finished.status == 1);
  CHECK_THAT(finished.out, contains("\r[") && contains("/2") && contains("\r\x1b[Khusk: 1 of 2 passed"));
  CHECK(column(read_file(results), "/id") == json::array({good, bad}));
  CHECK_THAT(column(read_file(results), "/stderr")[1].dump(), contains("/tmp/work/bad.py"));
}

TEST_CASE("a shard starts no more containers than it has jobs, and sends in no expected output", "[engine]") {
  const TempFolder folder;
  const std::string log = folder.path() / "log";
  const ClientWrapper wrapper(fmt::format(
      R"(if [ "$1" = run ]; then echo started >>'{0}'; exec "$real" "$@" < <(tee -a '{0}.in'); fi)", log));
  const json job{{"code", "print('qu' + 'okka')"}, {"expect_stdout", "quokka"}};
  const auto finished = run_cli({"batch", "-", "--shard=1/3", "--jobs=8", "--reuse"},
                                "\n" + lines_of(std::vector<json>(6, job)), {"PATH=" + wrapper.path()});
  CHECK(finished.status == 0);
  CHECK(column(finished.out, "/id") == json{3, 6});
  CHECK(text::split(read_file(log), "\n").size() <= 2);
  CHECK_THAT(read_file(log + ".in"), contains("'qu' + 'okka'") && !contains("quokka"));
  CHECK(wrapper.existing().empty());
}

TEST_CASE("after Ctrl-C or a kill, resuming loses and doubles no job", "[engine]") {
  const int signal = GENERATE(SIGINT, SIGKILL);
  const TempFolder folder;
  const ClientWrapper wrapper;
  const json waits = code("import time; time.sleep(50)");
  const std::string jobs =
      folder.write("jobs.jsonl", lines_of({code(stamp), code(stamp), waits, code(stamp)}));
  const std::string results = folder.write("results", "");
  std::vector<std::string> args{HUSK_CLI,    "batch", jobs,       "--reuse",     "--jobs=1",
                                "--results", results, "--resume", "--timeout=60"};
  process::Child husk({args, {"PATH=" + wrapper.path()}});
  REQUIRE(eventually(60s, [&] { return std::ranges::count(read_file(results), '\n') == 2; }));
  kill(husk.pid(), signal);
  CHECK(process::finish(husk).status == 128 + signal);
  const std::string before = read_file(results);
  CHECK(column(before, "/passed") == json{true, true});
  CHECK(eventually(30s, [&] { return wrapper.existing().empty(); }));

  folder.write("jobs.jsonl", lines_of(std::vector<json>(4, code(stamp))));
  CHECK(process::run({args}, {.timeout = 60s}).status == 0);
  CHECK(read_file(results).starts_with(before));
  CHECK(column(read_file(results), "/id") == json{1, 2, 3, 4});
}

TEST_CASE("resuming refuses settings other than those of the kept verdicts", "[engine]") {
  const TempFolder folder;
  const fs::path results = folder.path() / "results";
  const std::vector<BatchJob> jobs(1, {.code = "pass"});
  const BatchOptions first{.each = here(), .jobs = 1, .results = results, .resume = true};
  BatchOptions other = first;
  other.each.image = "husk-no-such-image";
  CHECK(run_batch(jobs, other).errors == 1);
  CHECK(run_batch(jobs, first).all_passed());
  const std::string before = read_file(results);
  CHECK(column(before, "/settings/memory") == json{"256m"});

  other.each.timeout = 2500ms;
  other.each.memory = GiB(1);
  other.each.cpus = 0.5;
  other.each.pids = 20;
  other.each.max_output = Size(1000);
  other.each.env = {{"KEY", "private"}};
  other.fail_on = {Category::network};
  const std::string message = refusal(ErrorKind::invalid_input, [&] { run_batch(jobs, other); });
  for (const char* change :
       {"is 'husk-no-such-image'", "--timeout was '10' and is '2.5'", "--memory was '256m' and is '1g'",
        "--cpus was '1' and is '0.5'", "--pids was '64' and is '20'", "--tmp-size was '64m' and is '256m'",
        "--max-output was '8m' and is '1000b'", "--env differs", "--fail-on was unset and is 'network'"}) {
    CHECK_THAT(message, contains(change));
  }
  CHECK(read_file(results) == before);

  BatchOptions alike = first;
  alike.jobs = 3;
  alike.reuse_containers = true;
  alike.each.memory = KiB(262144);
  CHECK(run_batch(jobs, alike).resumed == 1);
}

TEST_CASE("an engine failure is an error that ends the batch, and resuming tries again", "[engine]") {
  const TempFolder folder;
  const ClientWrapper broken(
      R"(if [ "$1" = run ]; then echo 'Cannot connect to the Docker daemon' >&2; exit 125; fi)");
  const std::string jobs = folder.write("jobs.jsonl", lines_of(std::vector<json>(20, code(""))));
  const std::string results = folder.path() / "results";
  const std::string report = folder.path() / "report";
  std::vector<std::string> args{"batch",     jobs,    "--reuse", "--jobs=2",
                                "--results", results, "--junit", report};
  const auto finished = run_cli(args, "", {"PATH=" + broken.path()});
  CHECK(finished.status == 125);
  CHECK_THAT(finished.err, contains("0 of 20 passed, 5 had an error, 15 unfinished"));
  CHECK(column(read_file(results), "/error/kind") == json(5, "engine_unavailable"));
  CHECK_THAT(read_file(report), contains(R"(failures="0" errors="6")") && contains("15 of 20 jobs to go"));

  args.emplace_back("--resume");
  CHECK(run_cli(args).status == 0);
  CHECK(column(read_file(results), "/passed") == json(20, true));
}

TEST_CASE("errors between verdicts are run again in their place, also by a run that is cut short",
          "[engine][threads]") {
  const TempFolder folder;
  std::vector<BatchJob> jobs(5, {.code = stamp});
  jobs[1].script = folder.path() / "first.py";
  jobs[3].script = folder.path() / "second.py";
  const fs::path results = folder.path() / "results";
  BatchOptions options{
      .each = here(), .jobs = 1, .reuse_containers = true, .results = results, .resume = true};
  CHECK(run_batch(jobs, options).errors == 2);
  const std::string first = read_file(results);
  json stamps = column(first, "/stdout");
  folder.write("first.py", "print(1)");
  folder.write("second.py", "print(2)");

  options.on_result = [](const JobResult&) { throw std::logic_error("stop"); };
  CHECK_THROWS_AS(run_batch(jobs, options), std::logic_error);
  CHECK(read_file(results) == first);

  options.on_result = [&](const JobResult&) { options.each.cancel.cancel(); };
  CHECK(run_batch(jobs, options).cancelled);
  stamps[1] = "1\n";
  CHECK(column(read_file(results), "/stdout") == stamps);

  options.on_result = {};
  options.each = here();
  jobs.push_back({.code = "print(3)"});
  const BatchSummary summary = run_batch(jobs, options);
  CHECK(summary.all_passed());
  CHECK(summary.resumed == 4);
  stamps[3] = "2\n";
  stamps.push_back("3\n");
  CHECK(column(read_file(results), "/stdout") == stamps);
  CHECK(!fs::exists(results.string() + ".resuming"));
}

TEST_CASE("large results don't pile up behind a reader that is slow", "[engine][threads]") {
  std::atomic<std::size_t> furthest = 0;
  const auto job_at = [&](std::size_t index) {
    furthest = index;
    return BatchJob{.code = "print('x' * (7 << 20))"};
  };
  BatchOptions options{.each = here(), .jobs = 1, .reuse_containers = true};
  options.on_result = [&](const JobResult& job) {
    CHECK(job.passed);
    CHECK(!eventually(2s, [&] { return furthest > 10; }));
    options.each.cancel.cancel();
  };
  CHECK(run_batch(100, job_at, options).passed == 1);
}

TEST_CASE("the grading example marks each case", "[engine]") {
  const TempFolder folder;
  for (const auto& [name, content] :
       {std::pair{"a.in", "3"}, {"a.out", "9\r\n"}, {"b.in", "-3"}, {"b.out", "9"}})
    folder.write(name, content);
  const std::string program = folder.write("square.py", "x = int(input()); print(x * abs(x))");
  const auto finished = process::run({{HUSK_EXAMPLES "/grade", program, folder.path()}}, {.timeout = 60s});
  CHECK(finished.status == 1);
  CHECK(finished.out == "a: ok\nb: stdout differs from what was expected at line 1\n1 of 2\n");
}

TEST_CASE("the service example answers each request", "[engine]") {
  using namespace std::string_literals;
  const auto finished =
      process::run({{HUSK_EXAMPLES "/service"}},
                   {.timeout = 60s, .input = process::input_of("print(6 * 7)\n1 / 0\n\0\n"s)});
  CHECK(finished.status == 0);
  std::map<int, json> replies;
  for (const json& reply : column(finished.out, "")) replies[reply.at("request")] = reply;
  CHECK(replies[1]["result"]["stdout"] == "42\n");
  CHECK(replies[2]["result"]["exit_code"] == 1);
  CHECK(replies[3]["error"] == "invalid_input");
}

}  // namespace
}  // namespace husk::test
