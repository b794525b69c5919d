#include "support/catch.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {
namespace {

TEST_CASE("prove refuses to write its report over another file, before it needs an engine") {
  const TempFolder folder;
  const std::string script = folder.write("a.py", "print(1)");
  const auto finished = run_cli({"prove", "--junit", script}, "", {"PATH=" + folder.path().string()});
  CHECK(finished.status == 125);
  CHECK_THAT(finished.err, contains("isn't a JUnit report"));
  CHECK(read_file(script) == "print(1)");
}

TEST_CASE("a batch whose files outgrow the disk leaves a whole JUnit report with an error", "[engine]") {
  const TempFolder folder;
  std::string jobs;
  for (int i = 0; i < 200; ++i) jobs += "{}\n";
  folder.write("jobs", jobs);
  const std::string results = GENERATE("", "--results results");
  const auto finished =
      process::run({{"bash", "-c", R"(cd "$1"; ulimit -f 4; exec "$0" batch jobs --junit xml )" + results,
                     HUSK_CLI, folder.path()}},
                   {.timeout = 60s});
  CHECK(finished.status == 125);
  CHECK_THAT(finished.err, contains("File too large"));
  const std::string xml = read_file(folder.path() / "xml");
  CHECK_THAT(xml, contains(results.empty() ? "(no report)" : "(unfinished jobs)"));
  CHECK(xml.ends_with("</error></testcase>\n</testsuite>\n</testsuites>\n"));
}

}  // namespace
}  // namespace husk::test
