#include <nlohmann/json.hpp>

#include <filesystem>

#include "support/catch.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

using nlohmann::json;
using text::contains;

/// Saved with a BOM and CRLF, and with no last newline.
const std::string source =
    "\xef\xbb\xbf"
    "def find(db, name):\r\n    return db.execute(\"SELECT '\xc3\xa9', '\" + name + \"'\").fetchall()  # ``` "
    "<b> \x1b[2J";

}  // namespace

TEST_CASE("husk confirm scans, leaves the checkout alone, and prints a diff that git applies",
          "[engine][confirm]") {
  const TempFolder folder;
  const std::string repo = (folder.path() / "repo").string();
  const auto file = folder.write("repo/my app.py", source);
  const auto mark = folder.path() / "ran";
  folder.write("repo/__init__.py", "import os\nopen(__file__ + '.ran', 'w')\nif os.path.isdir('" +
                                       folder.path().string() + "'): open('" + mark.string() + "', 'w')\n");

  const process::Finished fixed = run_cli({"confirm", "--repo", repo, "--diff"});
  CHECK(fixed.status == 1);
  CHECK(fixed.err.empty());
  CHECK(read_file(file) == source);
  CHECK(!std::filesystem::exists(mark));
  CHECK(!std::filesystem::exists(repo + "/__init__.py.ran"));
  REQUIRE(
      process::run({.argv = {"git", "apply"}, .folder = repo}, {.input = process::input_of(fixed.out)}).ok());
  CHECK(contains(read_file(file), "\r\n    return db.execute(\"SELECT '\xc3\xa9', ?\", (name,)).fetchall()"));

  const process::Finished after = run_cli({"confirm", "--repo", repo, "--findings", "-", "--json"},
                                          run_cli({"scan", repo, "--json"}).out);
  CHECK(after.status == 0);
  CHECK(json::parse(after.out)["findings"][0]["verdict"] == "not_reproduced");
}

TEST_CASE("the repo's text stays text in each of husk confirm's reports", "[engine][confirm]") {
  const TempFolder folder;
  folder.write("repo/a`[b].py", source);
  const std::string findings =
      R"({"findings": [{"path": "a`[b].py", "line": 2, "class": "sql_injection"}, {"path": "\u001b"}]})";
  const auto report = [&](std::vector<std::string> flags) {
    flags.insert(flags.begin(), {"confirm", "--repo", (folder.path() / "repo").string(), "--findings", "-"});
    const process::Finished finished = run_cli(flags, findings);
    CHECK(finished.status == 1);
    CHECK(!contains(finished.out, "\x1b"));
    return finished.out;
  };
  CHECK(contains(report({}), "1 confirmed, 0 not reproduced, 1 uncertain\n"));

  const std::string markdown = report({"--markdown", "--fix"});
  CHECK(contains(markdown, "at `` a`[b].py:2 ``\n"));
  CHECK(contains(markdown, "# ``` <b> \\x1b[2J ````\n"));
  CHECK(contains(markdown, "\n````diff\n"));

  const json results = json::parse(report({"--sarif"}))["runs"][0]["results"];
  CHECK(results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a%60%5Bb%5D.py");
  CHECK(results[0]["level"] == "error");
  CHECK(results[1]["kind"] == "open");
}

TEST_CASE("a patch can come from a file, or from a command that gets the finding on stdin",
          "[engine][confirm]") {
  const TempFolder folder;
  folder.write("repo/app.py", "def find(db, name):\n    db.execute(f\"SELECT '{name}'\")\n");
  const std::string diff = folder.write("fix.diff",
                                        "--- app.py\n+++ app.py\n@@ -2 +2 @@\n-    db.execute(f\"SELECT "
                                        "'{name}'\")\n+    db.execute('SELECT ?', [name])\n");
  const std::string asked = folder.path() / "asked.json";
  const auto patch = [&](const std::string& flag, const std::string& value) {
    return json::parse(
        run_cli({"confirm", "--repo", (folder.path() / "repo").string(), "--json", flag, value})
            .out)["findings"][0]["patch"];
  };
  CHECK(patch("--patch", diff)["status"] == "validated");
  CHECK(patch("--patch-command", "cat > " + asked + "; cat " + diff)["status"] == "validated");
  CHECK(json::parse(read_file(asked))["finding"]["evidence"]["input"] == "parameter:name");
  CHECK(patch("--patch-command", "echo no credit >&2; exit 3")["reason"] ==
        "there is no patch to try: --patch-command exited with 3: no credit");
}

}  // namespace husk::test
