// Scanners' reports.
#include <fmt/format.h>
#include <husk/audit/confirm.hpp>

#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/temp_folder.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

std::string read(std::string_view json) {
  std::string all;
  for (const audit::Suspect& suspect : audit::parse_findings(json)) {
    all += fmt::format("{}:{} {} [{}];", suspect.location.path, suspect.location.line,
                       to_string(suspect.weakness), suspect.location.code);
  }
  return all;
}

std::string class_of(std::string_view rule, std::string_view cwe) {
  const std::string json = fmt::format(
      R"({{"results": [{{"check_id": "{}", "extra": {{"metadata": {{"cwe": {}}}}}}}]}})", rule, cwe);
  return std::string(to_string(audit::parse_findings(json).at(0).weakness));
}

}  // namespace

TEST_CASE("findings are told apart by their content", "[confirm]") {
  CHECK(
      read(
          R"({"results": [{"check_id": "x.sqli", "path": "a.py", "start": {"line": 3}, "extra": {"lines": "requires login"}}]})") ==
      "a.py:3 sql_injection [];");
  CHECK(
      read(
          "\xef\xbb\xbf"
          R"({"results": [{"test_id": "B605", "filename": "./a.py", "line_number": 4, "issue_cwe": {"id": 78}, "code": "3 x\n4 run\n5 y\n"}]})") ==
      "./a.py:4 command_injection [run];");
  CHECK(
      read(
          R"({"runs": [{"tool": {"driver": {"rules": [{"id": "r", "properties": {"tags": ["external/cwe/cwe-022"]}}]}}, "results": [
      {"ruleIndex": 0, "locations": [{"physicalLocation": {"artifactLocation": {"uri": "file:///my%20app/a.py"}, "region": {"startLine": 5, "snippet": {"text": "one\ntwo"}}}}]},
      {"ruleId": "elsewhere"}]}]})") == "/my app/a.py:5 path_traversal [one];:0 other [];");
  // As Bandit reports a call whose shell=True is on its third line.
  CHECK(
      read(
          R"-({"runs": [{"results": [{"locations": [{"physicalLocation": {"artifactLocation": {"uri": "a.py"},
      "region": {"startLine": 8, "snippet": {"text": ")"}}, "contextRegion": {"startLine": 9}}}]}]}]})-") ==
      "a.py:8 other [];");
  CHECK(read(R"({"sites": [{"path": "a.py", "line": 6, "code": "q"}]})") == "a.py:6 sql_injection [q];");
  CHECK(read(R"({"findings": [{"path": "a.py", "line": 7.0, "class": "path_traversal"}, 5]})") ==
        "a.py:7 path_traversal [];:0 other [];");
  CHECK(read(R"({"results": []})").empty());
}

TEST_CASE("a finding's class comes from its CWE first and its rule's name second", "[confirm]") {
  CHECK(class_of("shell-thing", R"(["CWE-89: SQL"])") == "sql_injection");
  CHECK(class_of("sql-password", R"("CWE-798: Credentials")") == "other");
  CHECK(class_of("tainted-sql-string", R"("CWE-704: Conversion")") == "sql_injection");
  CHECK(class_of("sql.rules.path-traversal-open", "null") == "path_traversal");
  CHECK(class_of("dangerous-system-call", "null") == "command_injection");
  CHECK(class_of("B102", R"("CWE-78")") == "code_injection");
  CHECK(class_of("B201", R"("CWE-94")") == "other");
  CHECK(class_of("render", R"("CWE-1336")") == "code_injection");
  CHECK(class_of("yaml_load", R"("CWE-20")") == "deserialization");
  CHECK(class_of("blacklist", R"("CWE-502")") == "deserialization");
  CHECK(class_of("nosql-injection", "null") == "other");
}

TEST_CASE("findings that can't be read are refused, with the cause", "[confirm]") {
  const auto refused = [](const std::string& json, std::string_view words) {
    return text::contains(refusal(ErrorKind::invalid_input, [&] { audit::parse_findings(json); }), words);
  };
  CHECK(refused("[]", "unknown format"));
  CHECK(refused(R"({"results": [{"what": 1}]})", "unknown format"));
  CHECK(refused("Run started", "aren't JSON"));
  CHECK(refused(std::string("\xff\xfe{\0}\0", 6), "UTF-16"));
  CHECK(refused(std::string(100'000, '['), "nested too deeply"));
}

TEST_CASE("the report of a scanner that failed counts as a skipped repo", "[confirm]") {
  const auto skips = [](const char* json) {
    std::vector<audit::SkippedSource> skipped;
    audit::parse_findings(json, &skipped);
    return skipped.size() == 1 && skipped[0].could_matter;
  };
  CHECK(skips(R"({"runs": [{"invocations": [{"executionSuccessful": false}], "results": []}]})"));
  CHECK(skips(R"({"runs": []})"));
  CHECK(skips(R"({"results": [], "errors": [{"level": "error", "message": "invalid configuration"}]})"));
  CHECK(!skips(R"({"runs": [{"invocations": [{"executionSuccessful": true}], "results": []}]})"));
  CHECK(!skips(R"({"results": [], "errors": [{"level": "warn", "message": "a rule is old"}]})"));
}

TEST_CASE("many findings in a long file take linear time", "[confirm]") {
  const TempFolder repo;
  constexpr int count = 40'000;
  std::string source;
  std::string json = R"({"findings": [{"code": "\"[[{"})";
  for (int line = 1; line <= count; ++line) {
    source += fmt::format("assert {}\n", line);
    json += fmt::format(R"(, {{"path": "a.py", "line": {}}})", line);
  }
  repo.write("a.py", source);
  const auto start = std::chrono::steady_clock::now();
  const auto report = audit::confirm(repo.path(), {.findings = audit::parse_findings(json + "]}")});
  CHECK(report.findings.back().suspect.location.code == "assert 40000");
  CHECK(std::chrono::steady_clock::now() - start < std::chrono::seconds(20));
}

TEST_CASE("a findings file over the limit is refused", "[confirm]") {
  const TempFolder folder;
  const auto file = folder.write("findings.json", "");
  std::filesystem::resize_file(file, audit::max_findings_size.bytes + 1);
  CHECK(text::contains(refusal(ErrorKind::invalid_input, [&] { audit::read_findings(file); }), "256 MiB"));
}

TEST_CASE("a diff that isn't UTF-8 is in the JSON as base64 too", "[confirm]") {
  const auto json_for = [](const char* diff) {
    return to_json(audit::SettledFinding{.patch = {{.diff = diff}}});
  };
  CHECK(text::contains(json_for("+\xe9\n"), R"("diff_base64": "K+kK")"));
  CHECK(!text::contains(json_for("+\xc3\xa9\n"), "diff_base64"));
}

TEST_CASE("a path from another machine is found by the repo's name, but not one in another copy",
          "[confirm]") {
  const TempFolder folder;
  folder.write("shop/a.py", "pass\n");
  const std::string other = folder.write("other/shop/a.py", "pass\n");
  const auto found = [&](const std::string& path) {
    return audit::confirm(folder.path() / "shop", {.findings = {{{{path, 1}}}}})
        .findings[0]
        .suspect.location.path;
  };
  CHECK(found("/home/runner/work/shop/shop/a.py") == "a.py");
  CHECK(found("C:\\src\\shop\\a.py") == "a.py");
  CHECK(found(other) == other);
}

}  // namespace husk::test
