// What a CI job sees of scan and confirm: the exit code, and SARIF.
#include <nlohmann/json.hpp>

#include "audit/line_hashes.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {

TEST_CASE("a skipped file fails both commands if it could matter", "[engine][scan][confirm]") {
  const TempFolder folder;
  const std::string root = folder.path().string();
  folder.write("greeting.py", "print 'hello'\n");
  CHECK(run_cli({"scan", root}).status == 0);
  CHECK(run_cli({"scan", root, "--fail-on", "skipped"}).status == 1);

  folder.write("old.py", "print 'hello'\nc.execute('SELECT ' + a)\n");
  const auto scanned = run_cli({"scan", root, "--json"});
  CHECK(scanned.status == 1);
  CHECK_THAT(scanned.err, contains("'old.py' was skipped") && contains("husk image build newer"));
  CHECK(run_cli({"scan", root, "--fail-on", "concatenated"}).status == 0);
  CHECK(run_cli({"confirm", "--repo", root}).status == 1);
  CHECK(run_cli({"confirm", "--repo", root, "--findings", "-"}, scanned.out).status == 1);
}

TEST_CASE("confirm fails on what a scanner couldn't read, and on what is uncertain in its classes",
          "[engine][confirm]") {
  const TempFolder folder;
  const auto status = [&](const std::string& findings, std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(), {"confirm", "--repo", folder.path().string(), "--findings", "-"});
    return run_cli(flags, findings).status;
  };
  const std::string bandit =
      R"({"results": [], "errors": [{"filename": "./a.py", "reason": "syntax error"}]})";
  CHECK(status(bandit) == 1);
  CHECK(status(bandit, {"--fail-on", "uncertain"}) == 0);
  CHECK(status(R"({"results": [], "errors": [{"path": "a.html", "message": "Syntax error"}]})") == 0);

  const std::string gone = R"({"findings": [{"path": "gone.py", "line": 1, "class": "sql_injection"}]})";
  CHECK(status(gone) == 1);
  CHECK(status(gone, {"--fail-on", "uncertain"}) == 1);
  CHECK(status(gone, {"--fail-on", "confirmed,skipped"}) == 0);
  CHECK(status(gone, {"--fail-on", "never"}) == 0);
  CHECK(status(R"({"findings": [{"path": "gone.py", "line": 1, "class": "weak_hash"}]})") == 0);
}

TEST_CASE("SARIF has no result for a cleared finding, and GitHub's fingerprint for the others",
          "[engine][scan][confirm]") {
  const TempFolder folder;
  const std::string root = folder.path().string();
  folder.write("a.py", "def f(c, user):\n    q = 'SELECT ' + user\n    c.execute(q)\n");
  folder.write("b.py", "def f(db, user):\n    db.execute('SELECT ?', [user])\n");
  const auto scanned = run_cli({"scan", root, "--sarif"});
  const auto settled = run_cli({"confirm", "--repo", root, "--findings", "-", "--sarif"},
                               R"({"findings": [{"path": "b.py", "line": 2, "class": "sql_injection"},
                                                {"path": "a.py", "line": 3, "class": "sql_injection"}]})");
  for (const std::string& out : {scanned.out, settled.out}) {
    const nlohmann::json results = nlohmann::json::parse(out).at("runs").at(0).at("results");
    REQUIRE(results.size() == 1);
    CHECK(results[0].at("partialFingerprints").at("primaryLocationLineHash") == "78a3904b973eefff:1");
  }
}

TEST_CASE("a line's hash is the one that GitHub's upload action works out", "[scan]") {
  using Hashes = std::vector<std::string>;
  CHECK(audit::line_hashes("") == Hashes{"c129715d7a2bc9a3:1"});
  // A BOM, characters of two and four bytes, an invalid byte, and each kind of line end.
  CHECK(audit::line_hashes("\xef\xbb\xbf"
                           "a = \"\xc3\xa9\xf0\x9f\x98\x80\xe9\"\r\n\tb\rc") ==
        Hashes{"cdfb00eb179d3d5c:1", "e461f42c548ac762:1", "188ff2f224477a1e:1"});
  const Hashes same = audit::line_hashes(std::string(200, '\n'));
  CHECK(same[1] == same[0].substr(0, same[0].find(':')) + ":2");
}

}  // namespace husk::test
