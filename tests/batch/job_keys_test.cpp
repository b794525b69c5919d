#include <fmt/format.h>

#include "batch/job_line.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {
namespace {

batch::Entry job_with(const std::string& members) {
  return batch::parse_job({.text = R"({"code": "1", )" + members + "}", .number = 1}, {});
}

std::string complaint(const batch::Entry& entry) {
  const auto& error = entry.report.error ? entry.report.error : entry.objection;
  return error ? error->what() : "";
}

TEST_CASE("a key that is meant as one of husk's is refused, unless that one is there too") {
  struct Family {
    std::string own, own_value, value;
    std::vector<std::string> names;
  };
  const std::vector<Family> families{
      {"expect_stdout",
       R"("4")",
       R"("4")",
       {"expected_stdout", "expected_output", "Expect_Stdout", "expect-stdout", "expectStdout",
        "expect_stdot", "exepct_stdout", "expect_stdout ", "exp_out", "expcted_output", "correct_output",
        "stdout_expected", "expected", "output", "stdout", "answer", "expected_answer"}},
      {"test",
       R"("")",
       R"("assert f")",
       {"tests", "Test", "tset", "test_code", "unit_tests", "asserts", "check", "my_extra_test"}},
      {"test", R"("")", R"(["assert 1"])", {"test_list", "test_cases", "challenge_test_list"}},
      {"stdin", R"("")", R"("7")", {"input", "STDIN", "std_in", "stdn", "inputs", "test_input"}},
      {"args", "[]", R"(["a"])", {"argv", "arguments", "arg", "params"}},
      {"env", "{}", R"({"A": "1"})", {"environment", "env_vars", "evn", "ENV"}},
      {"files", "{}", R"({"a": "1"})", {"file", "input_files", "flies"}},
      {"timeout_s", "1", "2", {"timeout", "timeout_ms", "time_limit", "timeoutSeconds", "timout_s"}},
      {"cases",
       R"([{"expect_stdout": ""}])",
       R"([{"input": "1"}])",
       {"test_cases", "Cases", "tests", "casse"}},
      {"memory", R"("64m")", "64", {"memory_limit_mb", "mem_limit", "memroy"}},
      {"cpu_time_s", "1", "2", {"cpu_time", "cpu_time_limit"}},
      {"tolerance", "1", "0.1", {"tolerence", "atol", "float_tolerance"}},
      {"checker", R"("pass")", R"("pass")", {"cheker", "special_judge"}},
      {"fail_fast", "true", "true", {"failfast", "fail-fast"}}};
  for (const auto& [own, own_value, value, names] : families) {
    for (const std::string& name : names) {
      const std::string member = fmt::format(R"("{}": {})", name, value);
      INFO(member);
      CHECK_THAT(complaint(job_with(member)), contains("'" + name + "'") && contains('"' + own + '"'));
      CHECK(!complaint(job_with(fmt::format(R"({}, "{}": null)", member, own))).empty());
      CHECK(complaint(job_with(fmt::format(R"({}, "{}": {})", member, own, own_value))).empty());
    }
  }
  CHECK_THAT(complaint(job_with(R"("test": "", "expected_output": "")")), contains(R"("expect_stdout")"));
  CHECK_THAT(complaint(job_with(R"("expect_stdout": "", "tests": "f")")), contains(R"("test")"));
  CHECK_THAT(complaint(batch::parse_job({.text = R"({"solution": ""})"}, {})),
             contains(R"('solution', and the job has no "code")"));
}

TEST_CASE("a check that husk doesn't make is refused, whatever else the job has") {
  for (const std::string member :
       {R"("expect_stderr": "")", R"("expected_exit_code": 1)", R"("expectedReturnCode": "2")",
        R"("expected_exception": "ValueError")", R"("should_fail": true)", R"("stdout_contains": "a")",
        R"("expect_files": {})"}) {
    CHECK_THAT(complaint(job_with(member + R"(, "test": "", "expect_stdout": "")")),
               contains("a check that husk doesn't make"));
  }
}

TEST_CASE("keys that are only notes are fine") {
  for (
      const char* members : {
          R"("task_id": 1, "model": "m", "prompt": "p", "score": NaN, "tags": ["a"], "text": "assert x")",
          R"("completion": "c", "entry_point": "f", "canonical_solution": "s", "source": "web", "seed": 1)",
          R"("tests": 12, "test_id": "a", "test_name": "assertions", "num_tests": 3, "checkpoint": "c")",
          R"("timeout": false, "timed_out": 0, "time": 1.5, "timestamp": 1, "file": "a.py", "end": {"a": 1})",
          R"("params": {"top_p": 1}, "environment": "prod", "fields": ["a"], "best": "b", "input": "")",
          R"("environment": {"python": "3.11"}, "input_tokens": 5, "output_tokens": 9, "experiment": "e")",
          R"("test": "", "output": "raw", "answer": 4, "expected": "pass", "expected_result_note": "n")",
          R"("expected_exit_code": 0, "should_fail": false, "expected_output": null, "correct": true)",
          R"("explanation": "e", "export_file": "f", "exception": "E", "status": "ok", "exit_code": 1)",
      }) {
    INFO(members);
    CHECK(complaint(job_with(members)).empty());
  }
}

TEST_CASE("a job is read as Python's json.dumps wrote it") {
  const std::string huge(400, '9');
  const batch::Entry entry = job_with(
      R"("n": [NaN, -Infinity, 1e999, "\ud83d\u0000", )" + huge + R"(], "id": )" + huge +
      R"(, "args": [1.0, 1e-07, -0, 1234567890123456789012345], "expect_stdout": 1.50, "test": "\udcc3\udca9", )"
      R"("stdin": "\udcff\u0000\ud83d\ude00\\ud83d\ud83d", "files": {"\udc80": "\udce9"})");
  REQUIRE(complaint(entry).empty());
  CHECK(entry.report.id == huge);
  CHECK(entry.job.args == std::vector<std::string>{"1.0", "1e-07", "0", "1234567890123456789012345"});
  CHECK(entry.job.expect_stdout == "1.50");
  CHECK(entry.job.test == "\xed\xb3\x83\xed\xb2\xa9");
  CHECK(entry.job.input == std::string("\xff\0", 2) + "😀\\ud83d\xed\xa0\xbd");
  CHECK(entry.job.files.at("\x80") == "\xe9");
  CHECK(job_with(R"("id": 1.50)").report.id == "1.5");
}

TEST_CASE("NaN in one of husk's keys is an error, and so is nesting without end") {
  for (const char* key :
       {"id", "code", "script", "stdin", "args", "env", "files", "timeout_s", "test", "expect_stdout"}) {
    for (const char* number : {"NaN", "Infinity"}) {
      CHECK_THAT(complaint(job_with(fmt::format(R"("{}": {})", key, number))),
                 contains(fmt::format(R"("{}" is {})", key, number)));
    }
  }
  CHECK_THAT(complaint(job_with(R"("env": {"A": NaN})")), contains("is NaN"));
  CHECK_THAT(complaint(job_with(R"("n": )" + std::string(100'000, '[') + std::string(100'000, ']'))),
             contains("nested over 500 deep"));
}

TEST_CASE("a verdict is kept for a job whose key is refused, and a job without one gets the error") {
  const TempFolder folder;
  const auto jobs = folder.write("jobs", R"({"id": 70, "expected_output": "4", "code": "import sys; )"
                                         R"j(sys.stdout.buffer.write(b'\\xff'); sys.exit('no <good>')"})j"
                                         "\n{\"code\": \"\", \"tests\": \"f\"}\n");
  const std::string sample = read_file(HUSK_ROOT "/tests/batch/format_1_results.jsonl");
  const std::size_t second = sample.find('\n') + 1;
  const auto results = folder.write("results", sample.substr(second, sample.find('\n', second) + 1 - second));
  for (int round = 0; round < 2; ++round) {
    const BatchSummary summary = run_batch_file(jobs, {.results = results, .resume = true});
    CHECK(summary.resumed == 1);
    CHECK(summary.errors == 1);
    CHECK_THAT(summary.last_error.value().what(), contains("line 2: husk doesn't read 'tests'"));
  }
}

TEST_CASE("a jobs file with no job is an error, and an empty shard isn't") {
  const TempFolder folder;
  for (const char* content : {"", "\n \r\n", "\xef\xbb\xbf"}) {
    CHECK_THAT(refusal(ErrorKind::invalid_input, [&] { run_batch_file(folder.write("jobs", content)); }),
               contains("it is empty"));
  }
  CHECK(run_batch_file(folder.write("jobs", R"({"code": ""})"), {.shard = {1, 2}}).all_passed());
}

}  // namespace
}  // namespace husk::test
