// The jobs here are malformed, so they get a line and a JUnit case with no engine.
#include <husk/batch.hpp>

#include "judge/verdict.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

fs::path jobs_in(const TempFolder& folder, int count) {
  std::string lines;
  for (int i = 0; i < count; ++i) lines += "{}\n";
  return folder.write("jobs", lines);
}

/// The name of the last case, from a parser that takes only a whole file whose count is right.
std::string last_case(const fs::path& report) {
  const char* const read =
      "import sys, xml.etree.ElementTree as x; s = x.parse(sys.argv[1]).getroot()[0];"
      "assert int(s.get('tests')) == len(s); print(s[-1].get('name'), end='')";
  const auto finished = process::run({{"python3", "-c", read, report}});
  return finished.out + finished.err;
}

TEST_CASE("a JUnit report is whole while the batch runs, and however it ends", "[threads]") {
  const TempFolder folder;
  const fs::path jobs = jobs_in(folder, 50);
  const fs::path report = folder.path() / "report";
  BatchOptions options{.junit = report};
  run_batch_file(jobs, options);
  CHECK(last_case(report) == "50");

  options.on_result = [&](const JobResult&) {
    CHECK(last_case(report) == "(no report)");
    throw std::logic_error("the pipe is closed");
  };
  CHECK_THROWS_AS(run_batch_file(jobs, options), std::logic_error);
  CHECK(last_case(report) == "(unfinished jobs)");

  options.each.cancel.cancel();
  CHECK(run_batch_file(jobs, options).cancelled);
  CHECK(last_case(report) == "(no report)");
}

TEST_CASE("a job that is cancelled before it has a report fails without an exception") {
  CHECK(judge::why_failed({.fail_on = {Category::network}}, {.outcome = Outcome::cancelled}));
}

TEST_CASE("no output of a batch replaces a file of another kind") {
  const TempFolder folder;
  const fs::path jobs = jobs_in(folder, 1);
  const fs::path fresh = folder.path() / "results";
  const auto refused = [&](const BatchOptions& options) {
    return refusal(ErrorKind::invalid_input, [&] { run_batch_file(jobs, options); });
  };
  for (const std::string& content : {"print(1)\n"s, "<?xml version=\"1.0\"?><project/>"s, "\0\0\0 ftyp"s,
                                     R"({"format": "png"})"s, R"({"format": 1, "id": 2})"s, ""s}) {
    INFO(content);
    const fs::path other = folder.write("a.py", content);
    CHECK_THAT(refused({.results = fresh, .junit = other}), contains("isn't a JUnit report"));
    refused({.results = other, .resume = true});
    CHECK(read_file(other) == content);
  }
  const fs::path beside = folder.write("results.resuming", "notes");
  CHECK_THAT(refused({.results = fresh, .resume = true}), contains("isn't a results file"));
  CHECK(read_file(beside) == "notes");
  CHECK(!fs::exists(fresh));

  for (const fs::path& fine : {folder.write("empty", ""), fs::path("/dev/null"),
                               folder.write("old", "<?xml version='1.0'?>\n<!-- a -->\n<testsuite/>")}) {
    CHECK(run_batch_file(jobs, {.junit = fine}).errors == 1);
  }
}

}  // namespace
}  // namespace husk::test
