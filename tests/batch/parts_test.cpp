#include <fcntl.h>
#include <sys/stat.h>

#include <fmt/format.h>

#include "batch/identity.hpp"
#include "batch/results_file.hpp"
#include "batch/window.hpp"
#include "judge/compare.hpp"
#include "support/errors.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {
namespace {

namespace fs = std::filesystem;

std::vector<batch::Entry> entries_of(const fs::path& path) {
  std::vector<batch::Entry> entries;
  for (const auto cursor = batch::jobs_file(path, {})(); cursor->step();) entries.push_back(cursor->read());
  return entries;
}

std::string error_of(const batch::Entry& entry) {
  return entry.report.error ? entry.report.error->what() : "";
}

TEST_CASE("a jobs file may have a BOM, CRLF, blank lines, numeric ids, nulls and extra keys") {
  const TempFolder folder;
  const auto entries =
      entries_of(folder.write("jobs",
                              "\xef\xbb\xbf{\"id\": 7, \"code\": \"a\", \"note\": [1]}\r\n \r\n\r\n"
                              R"({"code": "b", "id": null, "test": null, "args": [3, "x"]})"));
  REQUIRE(entries.size() == 2);
  CHECK((error_of(entries[0]) + error_of(entries[1])).empty());
  CHECK(entries[0].report.id == "7");
  CHECK(entries[0].report.id_is_number);
  CHECK(entries[1].report.id == "4");
  CHECK(entries[1].job.args == std::vector<std::string>{"3", "x"});
  CHECK(!entries[1].job.test);
}

TEST_CASE("a malformed job names its line and its fault") {
  const auto [line, fault] = GENERATE(table<std::string, std::string>({
      {R"({"code": )", "isn't valid JSON (column"},
      {R"([{"code": "1"}])", "it is a JSON array"},
      {std::string(100'000, '[') + std::string(100'000, ']'), "it is a JSON array"},
      {"{\"code\": \"\xe9\"}", "isn't UTF-8"},
      {"{}", "has neither"},
      {R"({"code": "", "script": "a.py"})", "has both"},
      {R"({"code": ["1"]})", R"("code" has a JSON array)"},
      {R"({"code": "", "id": true})", R"("id" must be)"},
      {R"({"code": "", "id": NaN})", R"("id" is NaN)"},
      {R"({"code": "", "args": "a b"})", R"("args" must be an array)"},
      {R"({"code": "", "files": ["/etc/passwd"]})", R"("files" must be an object)"},
      {R"({"code": "", "timeout_s": 0})", "above 0"},
  }));
  const TempFolder folder;
  const auto entries = entries_of(folder.write("jobs", "\n" + line + "\n{\"code\": \"\"}\n"));
  REQUIRE(entries.size() == 2);
  CHECK_THAT(error_of(entries[0]), contains("line 2: ") && contains(fault));
  CHECK(error_of(entries[1]).empty());
}

TEST_CASE("a line past the limit is cut, and the next is read") {
  const TempFolder folder;
  const batch::File file(folder.write("lines", std::string(200'000, 'x') + "\nnext"), O_RDONLY, "lines");
  batch::LineReader reader(file, 100'000);
  const auto first = reader.next().value();
  CHECK(first.too_long);
  CHECK(first.text.size() <= 100'000);
  CHECK(reader.next().value().text == "next");
}

TEST_CASE("a job's script has to be a file beneath the jobs file's folder") {
  const TempFolder folder;
  const fs::path outside = folder.write("in-not/secret.py", "1");
  folder.write("in/sub/fine.py", "1");
  fs::create_symlink(outside, folder.path() / "in/link.py");
  fs::create_symlink(outside.parent_path(), folder.path() / "in/door");
  REQUIRE(mkfifo((folder.path() / "in/fifo.py").c_str(), 0600) == 0);
  const auto error_for = [&](const std::string& name) {
    return error_of(entries_of(folder.write("in/jobs", fmt::format(R"({{"script": "{}"}})", name))).at(0));
  };
  CHECK(error_for("sub/../sub/fine.py").empty());
  for (const std::string& name :
       std::vector<std::string>{outside, "../in-not/secret.py", "link.py", "door/secret.py", "fifo.py", "sub",
                                "absent.py", R"(sub/fine.py\u0000)"}) {
    CHECK_THAT(error_for(name), contains("isn't a file beneath the jobs file's folder"));
  }
}

TEST_CASE("a batch that is called wrongly is refused before it changes a file") {
  const TempFolder folder;
  const fs::path jobs = folder.write("jobs", R"({"code": ""})");
  const fs::path other = folder.write("other", "precious");
  const auto refused = [](const fs::path& path, const BatchOptions& options) {
    return refusal(ErrorKind::invalid_input, [&] { run_batch_file(path, options); });
  };
  CHECK_THAT(refused(jobs, {.jobs = 0}), contains("--jobs"));
  CHECK_THAT(refused(jobs, {.shard = {2, 2}}), contains("count from 0"));
  CHECK_THAT(refused(jobs, {.resume = true}), contains("needs --results"));
  CHECK_THAT(refused(jobs, {.results = other}), contains("exists; add --resume"));
  CHECK_THAT(refused(jobs, {.results = other, .resume = true}), contains("isn't a result of husk batch"));
  CHECK_THAT(refused(jobs, {.results = other, .resume = true, .junit = other}), contains("name one file"));
  CHECK_THAT(refused(jobs, {.junit = jobs}), contains("names the jobs file"));
  CHECK_THAT(refused(folder.path(), {}), contains("Is a directory"));
  CHECK_THAT(refused(folder.write("wide", "\xff\xfe{"), {}), contains("UTF-16"));
  CHECK_THAT(refused(folder.write("packed", "\x1f\x8b\x08"), {}), contains("gzip -dc"));
  const batch::ResultsFile in_use(other, true);
  CHECK_THAT(refused(jobs, {.results = other, .resume = true}), contains("another batch is writing"));
  CHECK(read_file(other) == "precious");
  CHECK(read_file(jobs) == R"({"code": ""})");
}

TEST_CASE("expected output ignores trailing white space and line-end style, and nothing else") {
  const auto fault = [](const std::string& expected, const std::string& out) {
    return judge::compare_output(expected, out, {}).value_or("");
  };
  CHECK(fault("a\r\nb\rc", "a \t\nb\nc\n\n").empty());
  CHECK(fault("", "\n").empty());
  CHECK_THAT(fault("a\nb", "a\n b"), contains("line 2"));
  CHECK_THAT(fault("a\nb", "a\n\nb"), contains("line 2"));
  CHECK_THAT(fault("a\nb", "a"), contains("line 2"));
  CHECK_THAT(fault("", "a"), contains("line 1"));
}

TEST_CASE("every repeated id is found, and no other") {
  constexpr std::size_t count = 3000;
  batch::SeenIds seen;
  std::size_t right = 0;
  for (std::size_t i = 1; i <= count; ++i) right += seen.add(std::to_string(i), i) ? 0U : 1U;
  for (std::size_t i = 1; i <= count; ++i) right += seen.add(std::to_string(i), count + i) == i ? 1U : 0U;
  CHECK(right == 2 * count);
}

TEST_CASE("the window keeps order, and holds work back when it is full by count or by size", "[threads]") {
  const auto [items, bytes] = GENERATE(table<std::size_t, std::size_t>({{2, 1}, {100, 1024}}));
  batch::Window<char> window(items, KiB(1));
  const std::size_t first = window.reserve().value();
  window.fill(window.reserve().value(), 'b', bytes);
  std::atomic<bool> admitted = false;
  std::thread third([&] { admitted = window.reserve().has_value(); });
  CHECK(!window.take(100ms));
  CHECK(!admitted);
  window.fill(first, 'a', 0);
  CHECK(window.take(0ms) == 'a');
  CHECK(window.take(0ms) == 'b');
  third.join();
  CHECK(admitted);
}

// The sample is never written again: a new format gets a sample of its own.
TEST_CASE("a results file of format 1 is resumed, wherever its last line is torn", "[threads]") {
  const std::string sample = read_file(in_checkout("tests/batch/format_1_results.jsonl"));
  const std::size_t last = sample.rfind('\n', sample.size() - 2) + 1;
  const std::string verdicts = sample.substr(0, last);
  const std::vector<std::string> contents{sample,
                                          sample.substr(0, sample.size() - 1),
                                          sample.substr(0, last + 3),
                                          sample.substr(0, last + 40),
                                          verdicts + std::string(50, '\0'),
                                          verdicts};
  const std::string& content = contents.at(GENERATE(range(0U, 6U)));
  const TempFolder folder;
  const fs::path results = folder.write("results", content);
  const BatchSummary summary =
      run_batch_file(in_checkout("tests/batch/format_1_jobs.jsonl"),
                     {.results = results, .resume = true, .junit = folder.path() / "xml"});
  CHECK(summary.resumed == 3);
  CHECK(summary.passed == 1);
  CHECK(summary.errors == 1);
  CHECK(summary.outcomes == std::map<std::string, std::size_t>{{"exited", 2}, {"timed_out", 1}});
  const std::string after = read_file(results);
  CHECK(after.starts_with(verdicts + R"({"format": )"));
  CHECK(after.find('\n', last) == after.size() - 1);
  CHECK_THAT(read_file(folder.path() / "xml"),
             contains(R"(tests="4" failures="2" errors="1")") && contains("no &#60;good&#62;"));
}

TEST_CASE("results of other jobs, another shard or a newer husk are refused and left alone") {
  const std::string sample = read_file(in_checkout("tests/batch/format_1_results.jsonl"));
  const std::string jobs = read_file(in_checkout("tests/batch/format_1_jobs.jsonl"));
  const TempFolder folder;
  const auto refused = [&](const std::string& lines, const std::string& content, Shard shard = {}) {
    const BatchOptions options{.shard = shard, .results = folder.write("results", content), .resume = true};
    std::string message =
        refusal(ErrorKind::invalid_input, [&] { run_batch_file(folder.write("jobs", lines), options); });
    CHECK(read_file(*options.results) == content);
    return message;
  };
  folder.write("format_1_script.py", "print('edited')");
  CHECK_THAT(refused(jobs, sample), contains("line 3 is for the job '3', which has changed"));
  CHECK_THAT(refused(jobs, sample, {1, 2}), contains("where '70' comes now"));
  CHECK_THAT(refused(jobs.substr(0, jobs.find('\n')), sample), contains("past the last job"));
  CHECK_THAT(refused(jobs, "{\"format\": 2}\n"), contains("newer husk"));
  CHECK_THAT(refused(jobs, "{\"format\": 1, \"id\n" + sample), contains("line 1 of"));
}

}  // namespace
}  // namespace husk::test
