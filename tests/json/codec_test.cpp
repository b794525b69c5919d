#include "json/job.hpp"
#include "json/result.hpp"
#include "json/syntax.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/temp_folder.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

using namespace std::string_literals;

std::string line_of(const JobResult& job) {
  return json::to_text(json::job_result_object(job));
}

void keep_members_of(const json::Value& model, json::Value& value) {
  if (auto* members = value.as<json::Object>()) {
    std::erase_if(*members, [&](const json::Member& member) { return model.find(member.key) == nullptr; });
    for (json::Member& member : *members) keep_members_of(model[member.key], member.value);
  }
}

TEST_CASE("each line of format 1 is written as it was read, but for the members that lines have gained") {
  const std::string sample = read_file(HUSK_ROOT "/tests/batch/format_1_results.jsonl");
  const auto lines = text::split(sample, "\n");
  REQUIRE(lines.size() == 4);
  for (const std::string_view line : lines) {
    const json::Value stored = json::parse(line);
    const JobResult job = json::read_job_result(stored);
    json::Value again = json::job_result_object(job);
    keep_members_of(stored, again);
    CHECK(json::to_text(again) == line);
  }
  CHECK(json::read_result(json::parse(lines[1])).out == "\xff");
}

TEST_CASE("a result with every member is read back") {
  const Event event{.category = Category::opaque_escape_hatch,
                    .action = "a",
                    .target = "t",
                    .blocked = false,
                    .source = Source::python,
                    .count = 3,
                    .argv = {"x"},
                    .line = 7,
                    .url = "u"};
  const JobResult job{.id = "\xed\xa0\xbd",
                      .result = Result{.outcome = Outcome::signaled,
                                       .signal = 9,
                                       .test_finished = false,
                                       .test_failure = "line 1",
                                       .test_unrunnable = true,
                                       .err = "\0\xfe"s,
                                       .cpu_time = Seconds(0.25),
                                       .peak_memory = GiB(5),
                                       .starved = Seconds(2),
                                       .thrashing = true,
                                       .files = {{.path = "f", .size = Size(2)}},
                                       .skipped_files = {{"s", SkipReason::too_large}},
                                       .unlisted_skipped_files = 4,
                                       .left_out = {{".env", SkipReason::secrets}},
                                       .report = Report{{event}, {"why"}}},
                      .settings = {{"cpus", "1"}}};
  const std::string line = line_of(job);
  CHECK_THAT(line, contains(R"("id": "\ud83d")"));
  const JobResult back = json::read_job_result(json::parse(line));
  CHECK(line_of(back) == line);
  CHECK(back.result->err == job.result->err);
  CHECK(back.result->test_finished == false);
  CHECK(back.result->test_failure == "line 1");
  CHECK(back.result->test_unrunnable);
}

TEST_CASE("what isn't a result is refused by the member that is wrong") {
  const auto refused = [](std::string_view text) {
    return refusal(ErrorKind::invalid_input, [&] { json::read_result(json::parse(text)); });
  };
  CHECK_THAT(refused("[]"), contains(R"("outcome" is missing)"));
  CHECK_THAT(refused(R"({"outcome": "won"})"), contains("won"));
  CHECK_THAT(refused(R"({"outcome": "exited", "exit_code": 4294967296})"), contains("exit_code"));
}

TEST_CASE("a job with any bytes in its data is read back, and no job names a host path") {
  const std::string bytes = "\0\xff\xed\xb2\x80é\""s;
  const BatchJob job{.code = "é", .input = bytes, .files = {{bytes, bytes}}, .timeout = Seconds(0.1)};
  const BatchJob back = json::read_job(json::parse(json::to_text(json::job_object(job))));
  CHECK(back.input == bytes);
  CHECK(back.files == job.files);
  CHECK(back.timeout == job.timeout);
  for (const char* line :
       {R"({"code": "", "script": "a.py"})", R"({"code": "", "files": [{"name": "a", "path": "a"}]})"}) {
    CHECK_THAT(refusal(ErrorKind::invalid_input, [&] { json::read_job(json::parse(line)); }),
               contains("host"));
  }
  refusal(ErrorKind::invalid_input, [] { json::job_object({.script = "a.py"}); });
  refusal(ErrorKind::invalid_input, [] { json::job_object({.code = "\xe9"}); });
}

TEST_CASE("numbers keep their spelling, and only numbers are taken for them") {
  const std::string text = R"({"a": [1.0, -0, 1E+400, 100000000000000000000001, NaN, "1.0 NaN"], "b": {}})";
  CHECK(json::to_text(json::parse(text)) == text);
  for (const char* wrong : {"01", "1.", "1e", "-", "+1", "nan", "-NaN", "NaNa", "1 2", "[1x]", R"("\ud8")"})
    refusal(ErrorKind::invalid_input, [&] { json::parse(wrong); });
  for (const char* pythonic : {"NaN", R"("\ud800")"})
    refusal(ErrorKind::invalid_input, [&] { json::parse(pythonic, json::Dialect::strict); });
}

}  // namespace
}  // namespace husk::test
