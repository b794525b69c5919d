// The verdict on a right and a wrong program, under each form of test in forms.txt and pytest_forms.txt.
#include <husk/batch.hpp>

#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"
#include "text/strings.hpp"

#include <fstream>

namespace husk::test {
namespace {

const std::string right_add = "def add(a, b): return a + b\n";
const std::string wrong_add = "def add(a, b): return 0\n";

struct Form {
  std::string title{}, test{}, program{};
  std::map<std::string, std::string> files{};
  std::string right{}, wrong = "AssertionError";
  std::optional<std::string> prints{};
  bool needs_pytest = false;
};

std::vector<Form> read_forms(const std::string& name) {
  std::vector<Form> forms;
  std::ifstream file(in_checkout("tests/judge/" + name));
  std::string* code = nullptr;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("== ")) {
      code = &forms.emplace_back(Form{line.substr(3)}).test;
    } else if (line.starts_with("-- ")) {
      Form& form = forms.back();
      const std::string word = line.substr(3, line.find(' ', 3) - 3);
      const std::string rest = line.substr(std::min(line.size(), word.size() + 4));
      if (word == "program") code = &form.program;
      if (word == "file") code = &form.files[rest];
      if (word == "right" || word == "both") form.right = rest;
      if (word == "wrong" || word == "both") form.wrong = rest;
      if (word == "prints") form.prints = rest;
      if (word == "needs") form.needs_pytest = true;
    } else if (code != nullptr) {
      *code += line + "\n";
    }
  }
  REQUIRE(!forms.empty());
  return forms;
}

std::vector<JobResult> judge(const std::vector<BatchJob>& jobs, const Options& each) {
  std::vector<JobResult> results;
  BatchOptions options;
  options.each = here(each);
  options.jobs = 2;
  options.reuse_containers = true;
  options.on_result = [&](const JobResult& result) { results.push_back(result); };
  run_batch(jobs, options);
  REQUIRE(results.size() == jobs.size());
  return results;
}

void check_forms(const std::string& name, Options each, bool has_pytest) {
  const std::vector<Form> forms = read_forms(name);
  std::vector<BatchJob> jobs;
  for (const Form& form : forms) {
    for (const std::string& add : {right_add, wrong_add}) {
      BatchJob& job = jobs.emplace_back();
      job.id = form.title + (add == right_add ? ", right" : ", wrong");
      job.code = add + form.program;
      job.test = form.test;
      job.files = form.files;
      if (add == right_add) job.expect_stdout = form.prints;
    }
  }
  each.args = {"an-argument"};
  each.timeout = 60s;
  const std::vector<JobResult> results = judge(jobs, each);
  for (std::size_t index = 0; index < results.size(); ++index) {
    const Form& form = forms[index / 2];
    const JobResult& job = results[index];
    INFO(job.id << "\n" << (job.result ? job.result->out + job.result->err : job.error->what()));
    if (form.needs_pytest && !has_pytest) {
      CHECK_THAT(job.error ? job.error->what() : "a verdict", contains("--pip pytest"));
      continue;
    }
    const std::string& reason = index % 2 == 0 ? form.right : form.wrong;
    CHECK(job.passed == reason.empty());
    CHECK_THAT(job.reason, contains(reason));
    CHECK_THAT(job.result ? job.result->err : "", !contains("\"hook."));
  }
}

TEST_CASE("each form of test passes a right program and fails a wrong one", "[engine]") {
  check_forms("forms.txt", {}, false);
}

TEST_CASE("pytest's usual names work without it, and the others give an error", "[engine]") {
  check_forms("pytest_forms.txt", {}, false);
}

TEST_CASE("an image's own pytest runs the tests that use it", "[engine]") {
  check_forms("pytest_forms.txt", {.image = "husk-test-data"}, true);
}

TEST_CASE("a test keeps its asserts and its encoding, whatever the program's are", "[engine]") {
  const std::string latin = "# coding: latin-1\r\nword = '\xe9'\r\n";
  const std::string marked = "\xef\xbb\xbfword = '\xc3\xa9'\r\n";
  const auto results =
      judge({{.id = "1",
              .code = latin,
              .test = "\xef\xbb\xbf"
                      "assert word == '\xc3\xa9'\r\n"},
             {.id = "2", .code = marked, .test = "# coding: latin-1\ndef test(): assert word == '\xe9'"},
             {.id = "3", .code = "", .test = "assert 0"},
             {.id = "4", .code = "", .test = "def test(): assert 0"}},
            {.env = {{"PYTHONOPTIMIZE", "2"}}});
  CHECK(results[0].passed);
  CHECK(results[1].passed);
  CHECK(results[2].reason == "AssertionError at line 1 of the test");
  CHECK(results[3].reason == "AssertionError at line 1 of the test (test)");
}

TEST_CASE("a tested script can bring its own folder, and its traceback has both sources", "[engine]") {
  const TempFolder folder;
  folder.write("ast.py", "ZERO = 0\n");
  const std::string script =
      folder.write("solution.py", "from ast import ZERO\ndef f():\n    return 1 / ZERO\n");
  Options options = here({.test = "def test_f():\n    assert f()\n"});
  options.files = {InputFile::from_path(folder.path(), ".")};
  const Result result = detonate_file(script, options);
  CHECK(result.test_finished == false);
  CHECK(result.exit_code == 1);
  CHECK(result.test_failure ==
        "ZeroDivisionError at line 3 of the program (f), from line 2 of the test (test_f)");
  CHECK_THAT(result.err, contains("assert f()") && contains("return 1 / ZERO") && !contains("hook."));
}

TEST_CASE("a notebook is refused by its name or its content") {
  const TempFolder folder;
  const std::string notebook = R"({"cells": [], "metadata": {}, "nbformat": 4})";
  const auto is_refused = [](const auto& attempt) {
    CHECK_THAT(refusal(ErrorKind::invalid_input, attempt), contains("Jupyter notebook"));
  };
  is_refused([&] { Job::from_file(folder.write("empty.IPYNB", "")).check(); });
  is_refused([&] { Job::from_file(folder.write("renamed.py", notebook)).check(); });
  is_refused([&] { Job{.code = "\xef\xbb\xbf\n" + notebook + "\r\n"}.check(); });
  is_refused([&] { Job{.test = notebook}.check(); });
  CHECK_NOTHROW(Job{.code = "notebook = " + notebook}.check());
}

TEST_CASE("a batch of one notebook says that it is one", "[engine]") {
  const TempFolder folder;
  const auto finished = run_cli({"batch", folder.write("a.ipynb", "{\n}\n")});
  CHECK(finished.status == 125);
  CHECK_THAT(finished.out + finished.err, contains("Jupyter notebook"));
}

}  // namespace
}  // namespace husk::test
