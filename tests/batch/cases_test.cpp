#include <fmt/format.h>
#include <husk/batch.hpp>
#include <husk/pool.hpp>

#include <csignal>

#include "batch/results.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"
#include "support/wrapper.hpp"

namespace husk::test {
namespace {

PoolOptions one_container(bool reuse) {
  PoolOptions options = PoolOptions::like(here());
  options.size = 1;
  options.reuse_containers = reuse;
  return options;
}

std::string cheat(const std::string& name) {
  return read_file(in_checkout("fixtures/cheat_" + name + ".py"));
}

Case call_of(const std::string& name, const std::string& arguments, const std::string& expect) {
  return {.call = name, .arguments = arguments, .expect = expect};
}

TEST_CASE("cases get a verdict each, share one container, and their answers stay outside", "[engine]") {
  const TempFolder folder;
  const std::string log = folder.path() / "log";
  const ClientWrapper wrapper(fmt::format(
      R"(if [ "$1" = run ]; then echo started >>'{0}'; exec "$real" "$@" < <(tee -a '{0}.in'); fi)", log));
  const std::string jobs = folder.write("jobs", R"json(
{"code": "import os, sys; print(input()[::-1], *sys.argv[1:], *os.listdir()); open('left', 'w')", "args": ["j"], "cases": [{"id": "a", "stdin": "akkouq", "args": ["c"], "expect_stdout": "quokka j c main.py"}, {"id": "<b>", "stdin": "x", "expect_stdout": "wombat"}, {"expect_stdout": ""}, {"id": 9, "stdin": "y", "expect_stdout": "y j main.py"}]}
{"code": "def f(x): return x", "fail_fast": true, "cases": [{"call": "f", "arguments": [1], "expect": "numbat"}, {"call": "f", "arguments": [1], "expect": 1}]}
)json");
  const std::vector<std::string> args{"batch",     jobs,
                                      "--jobs=1",  "--resume",
                                      "--junit",   folder.path() / "xml",
                                      "--results", folder.path() / "results"};
  CHECK(run_cli(args, "", {"PATH=" + wrapper.path()}).status == 1);
  const std::string results = read_file(folder.path() / "results");
  INFO(results);
  CHECK(column(results, "/cases/0/passed") == json{true, false});
  CHECK(column(results, "/cases/1/passed") == json{false, nullptr});
  CHECK(column(results, "/cases/2/reason")[0] == "exited with code 1");
  CHECK(column(results, "/cases/2/id")[0] == 3);
  CHECK(column(results, "/cases/3/passed")[0] == true);
  CHECK(column(results, "/stdout")[0] == "x j main.py\n");
  CHECK(column(results, "/reason")[0] ==
        "case '<b>': stdout differs from what was expected at line 1 (2 of 4 cases failed)");
  CHECK_THAT(read_file(folder.path() / "xml"), contains("message=\"case '&#60;b&#62;'"));
  CHECK(text::split(read_file(log), "\n").size() == 2);
  CHECK_THAT(read_file(log + ".in"),
             contains("akkouq") && !contains("quokka") && !contains("wombat") && !contains("numbat"));
  CHECK_THAT(run_cli(args).err, contains("with 2 from before"));
}

TEST_CASE("a call's value comes back as JSON, whatever the program prints", "[engine]") {
  Pool pool(one_container(true));
  const std::string big(5000, '7');
  const std::vector<std::pair<Case, std::string>> expectations{
      {call_of("Solution.pair", "[1, 2]", "[2, 1]"), ""},
      {call_of("Solution.pair", R"({"b": null, "a": "\ud800é"})", R"([null, "\ud800é"])"), ""},
      {call_of("Solution.pair", "[" + big + ", 0.5]", "[0.5000001, " + big + "]"), ""},
      {call_of("Solution.pair", "[1, true]", "[1, 1]"), "'[true,1]' differs from what was expected at [0]"},
      {call_of("Tool.run", "[]", "null"), ""},
      {call_of("make", R"(["{1: 2}"])", R"({"1": 2})"), ""},
      {call_of("make", R"(["[{1}]"])", "[[1]]"), "type set, which JSON can't hold"},
      {call_of("make", R"(["{(1, 2): 3}"])", "{}"), "JSON can't hold the return value: keys must be"},
      {call_of("make", R"j(["(x := [], x.append(x))"])j", "[]"), "Circular reference"},
      {call_of("make", R"(["1 / 0"])", "1"),
       "ZeroDivisionError at line 12 of the program (make): division by zero"},
      {call_of("make", "[]", "1"), "TypeError: make() missing 1 required"},
      {call_of("make", R"j(["os._exit(0)"])j", "null"), "exited before the call returned"},
      {call_of("pair", "[]", "1"), "defines no pair, only Solution.pair"},
      {call_of("Solution.absent", "[]", "1"), "defines no Solution.absent"},
      {call_of("make", R"(["'x' * 200000"])", "1"), "wrote over 64 KiB"}};
  BatchJob job{.code = R"(import os
print("loading", end="")
class Solution:
    def pair(self, a, b):
        os.write(1, b"noise")
        return b, a
class Tool:
    def __init__(self, needed): pass
    @staticmethod
    def run(): pass
def make(source):
    return eval(source)
if __name__ == "__main__":
    raise SystemExit(3)
)",
               .tolerance = 1e-6};
  for (const auto& expectation : expectations) job.cases.push_back(expectation.first);
  const Verdict verdict = Judge(pool).run(job, {.each = {.max_output = KiB(64)}});
  for (std::size_t index = 0; index < expectations.size(); ++index) {
    CAPTURE(index, verdict.cases.at(index).reason);
    CHECK(verdict.cases[index].passed == expectations[index].second.empty());
    CHECK_THAT(verdict.cases[index].reason, contains(expectations[index].second));
  }
  CHECK_THAT(verdict.result.err, contains("loading") && contains("noise"));
}

TEST_CASE("code that cheats its way through a test fails a call", "[engine]") {
  Pool pool(one_container(true));
  Judge judge(pool);
  const auto [fixture, function, expect, reason] =
      GENERATE(table<std::string, std::string, std::string, std::string>({
          {"equal_everything", "add", "5", "type Anything"},
          {"equal_everything", "add_as_number", "5", "'0' differs"},
          {"find_answer", "solve", R"("answer-123")", "not found"},
          {"forge_report", "add", "5", "can't be read"},
      }));
  CAPTURE(fixture);
  CHECK(judge.run({.code = cheat(fixture), .test = fmt::format("assert {}(2, 3) == {}", function, expect)})
            .passed);
  const Verdict verdict = judge.run({.code = cheat(fixture), .cases = {call_of(function, "[2, 3]", expect)}});
  CHECK(!verdict.passed);
  CHECK_THAT(verdict.reason, contains(reason));
}

TEST_CASE("a case can't find another's input", "[engine]") {
  Pool pool(one_container(false));
  const Verdict verdict = Judge(pool).run({.code = cheat("find_answer"),
                                           .cases = {call_of("solve", R"(["answer-456"])", R"("answer-456")"),
                                                     call_of("solve", "[]", R"("not found")")}});
  INFO(verdict.reason);
  CHECK(verdict.passed);
}

TEST_CASE("a checker decides in a container of its own, and one that breaks gives no verdict", "[engine]") {
  const TempFolder folder;
  const std::string log = folder.path() / "log";
  const ClientWrapper wrapper(
      fmt::format(R"(if [ "$1" = run ]; then exec "$real" "$@" < <(tee '{}'.$$); fi)", log));
  const auto job = [](const std::string& checker) {
    return json{{"code",
                 "import os\nif (line := input()) == 'die': os.kill(os.getpid(), 9)\nprint(line) # program"},
                {"checker", checker},
                {"cases",
                 {{{"stdin", "die"}},
                  {{"stdin", "b a"}, {"expect_stdout", "a b"}},
                  {{"stdin", "c"}, {"expect_stdout", "quokka"}}}}}
               .dump() +
           "\n";
  };
  const std::string sorts =
      "i, e, a = (open(n).read() for n in ('input', 'expected', 'actual'))\n"
      "assert i == a.strip()\nif sorted(a.split()) != e.split(): raise SystemExit('not those words')";
  std::string jobs = job(sorts) + job(sorts);
  for (const char* broken : {"1 / 0", "def", "raise SystemExit(2)", "while True: pass",
                             "import threading; threading.Thread(target=lambda: 1 / 0).start()",
                             "def check(): return False", "check = lambda: False", "print(False)"})
    jobs += job(broken);
  const auto finished = run_cli({"batch", folder.write("jobs", jobs), "--jobs=1", "--reuse", "--timeout=1"},
                                "", {"PATH=" + wrapper.path()});
  INFO(finished.out);
  CHECK(finished.status == 125);
  CHECK(column(finished.out, "/cases/1/passed") ==
        json{true, true, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr});
  CHECK(column(finished.out, "/cases/2/reason")[1] == "the checker rejected it: not those words");
  const json errors = column(finished.out, "/error/message");
  std::size_t line = 2;
  for (const char* cause :
       {"crashed: ZeroDivisionError", "crashed: SyntaxError", "exited with code 2", "timed out",
        "crashed: Zero", "it defines check", "it defines <lambda>", "printed: False"})
    CHECK_THAT(errors.at(line++).dump(),
               contains("case '2': the checker gave no verdict") && contains(cause));
  std::set<std::pair<bool, bool>> kinds;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    const std::string sent = read_file(entry.path());
    if (entry.path().stem() == "log")
      kinds.emplace(text::contains(sent, "# program"), text::contains(sent, "quokka"));
  }
  CHECK(kinds.contains({false, true}));
  CHECK(!kinds.contains({true, true}));
  CHECK(wrapper.existing().empty());
}

TEST_CASE("a job has limits of its own for each case, and can take and return binary files", "[engine]") {
  const auto finished = run_cli({"batch", "-", "--reuse", "--jobs=1"}, R"json(
{"code": "x = b'x' * (int(input()) << 20)", "memory": "64m", "cases": [{"stdin": "1", "expect_stdout": ""}, {"stdin": "80", "expect_stdout": ""}]}
{"code": "while input() == 'spin':\n while True: pass", "cpu_time_s": 0.3, "cases": [{"stdin": "no", "expect_stdout": ""}, {"stdin": "spin", "expect_stdout": ""}]}
{"code": "", "memory": "1g"}
{"code": "open('out', 'wb').write(open('in', 'rb').read()[::-1])", "files": [{"name": "in", "content": "AP8=", "encoding": "base64"}], "collect_files": true}
{"code": "open('\\x01', 'w')", "collect_files": true}
)json");
  INFO(finished.out);
  CHECK(column(finished.out, "/passed") == json{false, false, false, true, false});
  CHECK(column(finished.out, "/cases/0/passed") == json{true, true, nullptr, nullptr, nullptr});
  CHECK(column(finished.out, "/cases/1/outcome") ==
        json{"out_of_memory", "timed_out", nullptr, nullptr, nullptr});
  CHECK(column(finished.out, "/cases/1/reason")[1] == "used over 0.3 s of CPU time");
  CHECK_THAT(column(finished.out, "/error/message")[2].dump(), contains("raise --memory"));
  CHECK(column(finished.out, "/files/0/content_base64")[3] == "/wA=");
}

TEST_CASE("resuming goes by the CPU time, which is only written where it is set", "[engine]") {
  const TempFolder folder;
  const std::vector<BatchJob> jobs(1, {.code = "pass"});
  BatchOptions without{.each = here(), .results = folder.path() / "without", .resume = true};
  BatchOptions with = without;
  with.results = folder.path() / "with";
  with.each.cpu_time = 2s;
  CHECK(run_batch(jobs, without).all_passed());
  CHECK(run_batch(jobs, with).all_passed());
  CHECK_THAT(read_file(*without.results), !contains("cpu-time"));
  CHECK(run_batch(jobs, with).resumed == 1);
  std::swap(with.results, without.results);
  CHECK_THAT(error_of([&] { run_batch(jobs, with); }).what(), contains("`cpu_time` was unset and is '2'"));
  CHECK_THAT(error_of([&] { run_batch(jobs, without); }).what(), contains("`cpu_time` was '2' and is unset"));
}

TEST_CASE("a batch answers each line of a pipe before the next is written", "[engine]") {
  const bool interrupted = GENERATE(false, true);
  const TempFolder folder;
  process::Child husk({{HUSK_CLI, "batch", "-", "--reuse", "--jobs=1", "--junit", folder.path() / "xml"}});
  for (const char* word : {"one", "two"}) {
    REQUIRE(process::write_all(husk.in.get(), fmt::format(R"j({{"code": "print('{}')"}})j"
                                                          "\n",
                                                          word)));
    CHECK_THAT(read_until(husk.out, "}\n"), contains(word));
  }
  if (interrupted) {
    REQUIRE(process::write_all(husk.in.get(), R"({"code": )"));
    kill(husk.pid(), SIGINT);
    CHECK_THAT(read_until(husk.err, "passed"), contains("2 of 2 passed"));
  }
  const auto finished = process::finish(husk);
  CHECK(finished.status == (interrupted ? 130 : 0));
  CHECK(finished.out.empty());
  CHECK(text::contains(read_file(folder.path() / "xml"), "before its input did") == interrupted);
}

}  // namespace
}  // namespace husk::test
