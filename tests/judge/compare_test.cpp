#include <fmt/format.h>

#include "batch/identity.hpp"
#include "batch/job_line.hpp"
#include "json/job.hpp"
#include "json/syntax.hpp"
#include "judge/compare.hpp"
#include "support/catch.hpp"

namespace husk::test {
namespace {

batch::Entry entry_with(const std::string& members) {
  return batch::parse_job({.text = R"({"code": "1", )" + members + "}", .number = 1}, {});
}

std::string objection_to(const std::string& members) {
  const batch::Entry entry = entry_with(members);
  if (const auto& error = entry.report.error ? entry.report.error : entry.objection) return error->what();
  try {
    entry.job.check();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST_CASE("tokens ignore white space, and numbers match only within a tolerance") {
  CHECK(!judge::compare_output("1 2\r\n3", " 1\n2\t3\n", {.compare = Compare::tokens}));
  CHECK(
      !judge::compare_output("\xef\xbb\xbf"
                             "49\r\n",
                             "49\n", {}));
  CHECK(judge::compare_output("1 2", "1 2.0", {.compare = Compare::tokens}) ==
        "stdout differs from what was expected at token 2");
  const auto [expected, actual, matches] = GENERATE(table<std::string, std::string, bool>({
      {"0.5 yes", "0.5000009\nyes", true},
      {"0.5", "0.500001", true},
      {"0.5", "0.500002", false},
      {"0.5", ".5e0", true},
      {"0.0", "-1e-7", true},
      {"1e9", "1000000999", true},
      {"1e9", "1000001001", false},
      {"2", "2.0000001", true},
      {"1000000007", "1000000008", false},
      {"1000000007", "1000000008.0", false},
      {"100000000000000000001", "100000000000000000000", false},
      {"100000000000000000001", "1e20", false},
      {"100000000000000000000", "1e20", true},
      {"0011", "11", false},
      {"1.0", "nan", false},
      {"nan", "nan", false},
      {"inf", "inf", true},
      {"1e308", "inf", false},
      {"1e308", "-1e308", false},
      {"1.0", "1e999", false},
      {"1.0", "1.0x", false},
      {"16.0", "0x10", false},
      {"0.0", ".", false},
      {"0.0", "", false},
      {"1.0", "1.0 1.0", false},
  }));
  CAPTURE(expected, actual);
  CHECK(!judge::compare_output(expected, actual, {.tolerance = 1e-6}) == matches);
}

TEST_CASE("return values are compared as JSON, in which a bool is no number") {
  const auto [expected, actual, exactly, roughly] = GENERATE(table<std::string, std::string, bool, bool>({
      {R"({"a": [1, null], "b": "\u00e9"})", R"({"b":"é","a":[1.0,null]})", true, true},
      {"[[0.3]]", "[[0.30000000000000004]]", false, true},
      {"0.10000000000000001", "0.1", true, true},
      {"9007199254740993", "9007199254740992.0", false, false},
      {"9007199254740992.0", "9007199254740993", false, true},
      {"1", "true", false, false},
      {"false", "0", false, false},
      {"false", "true", false, false},
      {"null", "0", false, false},
      {R"("1.0")", R"("1.00")", false, false},
      {"NaN", "NaN", false, false},
      {"Infinity", "Infinity", true, true},
      {"[1, 2]", "[1]", false, false},
      {"[1]", "[1,2]", false, false},
      {R"({"1": 1})", R"({"1":0,"1":1})", false, false},
      {R"({"a": null})", R"({"b":null})", false, false},
      {"5", "5 5", false, false},
      {"null", "", false, false},
  }));
  CAPTURE(expected, actual);
  CHECK(!judge::compare_values(expected, actual, {}) == exactly);
  CHECK(!judge::compare_values(expected, actual, 1e-6) == roughly);
}

TEST_CASE("a job whose cases or checks make no sense is refused") {
  const std::string fine = R"({"expect_stdout": ""})";
  const auto one = [](const std::string& members) { return R"("cases": [{)" + members + "}]"; };
  std::string many = fine;
  for (std::size_t count = 1; count < max_cases; ++count) many += "," + fine;
  const std::string too_many = R"("cases": [)" + many + "," + fine + "]";
  CHECK(objection_to(R"("cases": [)" + many + "]").empty());
  for (const auto& [members, complaint] : std::vector<std::pair<std::string, std::string>>{
           {too_many, "over the limit of 100000"},
           {R"("cases": [])", "is empty"},
           {R"("test": " ")", "is blank"},
           {R"("cases": 12)", "must be an array"},
           {R"("cases": ["7"])", "case 1: it is a JSON string"},
           {one(R"("stdin": "7")"), "nothing to check"},
           {one(R"("call": "f")"), "nothing to check"},
           {one(R"("expect": 1)"), R"(need "call")"},
           {one(R"j("call": "f()", "expect": 1)j"), "only a function's name"},
           {one(R"("call": "f", "arguments": 5, "expect": 1)"), "must be an array"},
           {one(R"("call": "f", "args": [1], "expect": 1)"), R"(has "arguments")"},
           {one(R"("call": "f", "argumnets": [1], "expect": 1)"), R"(no "arguments")"},
           {one(R"("call": "f", "expected": 1)"), R"(no "expect")"},
           {one(R"("fn_name": "f", "expect": 1)"), R"(no "call")"},
           {one(R"("input": "7", "expect_stdout": "")"), R"(no "stdin")"},
           {one(R"("stdn": "7", "expect_stdout": "")"), R"(no "stdin")"},
           {one(R"("expected_output": "")"), R"(no "expect_stdout")"},
           {one(R"("expect_stdout": "", "timeout_s": 1)"), R"(give the job "timeout_s")"},
           {one(R"("expect_stdout": "", "expect_stderr": "")"), "doesn't make"},
           {R"("cases": [{"id": "2", "expect_stdout": ""}, {"expect_stdout": ""}])", "has this id too"},
           {one(R"("expect_stdout": "")") + R"(, "test": "")", R"(either "cases" or a "test")"},
           {one(R"("expect_stdout": "")") + R"(, "expect_stdout": "")", "of its own"},
           {R"("call": "f", "expect": 1)", "a key of a case"},
           {R"("tolerance": "0.1")", "must be a number"},
           {R"("tolerance": true)", "must be a number"},
           {R"("tolerance": -1)", "0 or above"},
           {R"("tolerance": 1e999)", "must be a number"},
           {R"("tolerance": NaN)", "is NaN"},
           {R"("tolerance": 1, "compare": "lines")", "remove one"},
           {R"("compare": "words")", R"("lines" or "tokens")"},
           {R"("checker": " ")", "accept anything"},
           {R"("fail_fast": "no")", "true or false"},
           {R"("cpu_time_s": 0)", "above 0"},
           {R"("memory": 128)", "with a unit"}}) {
    CHECK_THAT(objection_to(members), contains(complaint));
  }
  CHECK(objection_to(one(R"("call": "f", "expect": null, "stdin": null, "name": "n", "weight": 2)")).empty());
  CHECK(objection_to(one(R"("stdin": "7", "expect": null)") + R"(, "checker": "pass")").empty());
}

TEST_CASE("each key of judging changes a job's digest, and is written as it was read") {
  const std::vector<std::string> jobs{R"("note": 1)",
                                      R"("compare": "tokens")",
                                      R"("tolerance": 1e-9)",
                                      R"("tolerance": 1e-10)",
                                      R"("checker": "pass")",
                                      R"("fail_fast": true)",
                                      R"("cpu_time_s": 1)",
                                      R"("memory": "64m")",
                                      R"("collect_files": true)",
                                      R"("cases": [{"expect_stdout": ""}])",
                                      R"("cases": [{"expect_stdout": "a"}])",
                                      R"("cases": [{"expect_stdout": "", "id": 2}])",
                                      R"("cases": [{"expect_stdout": "", "stdin": "a"}])",
                                      R"("cases": [{"expect_stdout": "", "args": ["a"]}])",
                                      R"("cases": [{"call": "f", "expect": null}])",
                                      R"("cases": [{"call": "g", "expect": null}])",
                                      R"("cases": [{"call": "f", "expect": "\ud800"}])",
                                      R"("cases": [{"call": "f", "expect": "\ud801"}])",
                                      R"("cases": [{"call": "f", "expect": null, "arguments": [1]}])"};
  std::set<std::string> digests;
  for (const std::string& members : jobs) {
    batch::Entry entry = entry_with(members);
    batch::add_digest(entry);
    digests.insert(entry.report.digest);
    CHECK(json::read_job(json::parse(json::to_text(json::job_object(entry.job)))) == entry.job);
  }
  CHECK(digests.size() == jobs.size());
}

}  // namespace
}  // namespace husk::test
