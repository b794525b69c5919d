#include <sys/stat.h>

#include <fmt/format.h>
#include <husk/audit/scan.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>

#include "audit/scan/tree.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {
namespace {

namespace fs = std::filesystem;
using audit::ScanReport;
using audit::Verdict;
using nlohmann::json;

const char* const injection = "def f(c, user):\n    q = 'SELECT ' + user\n    c.execute(q)\n";

ScanReport scan_here(const fs::path& path, audit::ScanOptions options = {}) {
  options.sandbox = here(options.sandbox);
  return audit::scan({path}, options);
}

std::string repeated(std::string_view piece, std::size_t times) {
  std::string text;
  while (times-- > 0) text += piece;
  return text;
}

std::string why_skipped(const ScanReport& report, const std::string& path) {
  const auto found = std::ranges::find(report.skipped, path, &audit::SkippedSource::path);
  return found == report.skipped.end() ? "not skipped" : found->reason;
}

/// Checks that the sites are exactly the lines that end in a verdict.
void check_against_comments(const ScanReport& report) {
  std::map<std::string, std::string> seen;
  for (const audit::Site& site : report.sites) {
    seen[fmt::format("{}:{}", site.location.path, site.location.line)] += to_string(site.verdict);
  }
  for (const auto& entry : fs::recursive_directory_iterator(report.root)) {
    if (entry.path().extension() != ".py") continue;
    std::istringstream lines(read_file(entry.path()));
    int number = 0;
    for (std::string line; std::getline(lines, line);) {
      const std::string place =
          fmt::format("{}:{}", entry.path().lexically_relative(report.root).string(), ++number);
      std::string expected;
      for (const std::string verdict : {"parameterized", "concatenated", "uncertain"}) {
        if (line.ends_with("  # " + verdict)) expected = verdict;
      }
      INFO(place << line);
      CHECK(seen[place] == expected);
    }
  }
  CHECK(report.skipped.empty());
  CHECK(report.ignored_sites == 1);
}

TEST_CASE("scan gives each case its verdict", "[engine][scan]") {
  check_against_comments(scan_here(in_checkout("tests/audit/cases")));
}

TEST_CASE("scan gives the same verdicts when it parses only the files that matter", "[engine][scan]") {
  const TempFolder folder;
  fs::copy(in_checkout("tests/audit/cases"), folder.path(), fs::copy_options::recursive);
  folder.write("filler.py", "FILLER = '" + std::string(KiB(300).bytes, '.') + "'\n");
  folder.write("settings.py", "LIMIT = '1'\n");
  folder.write("limited.py",
               "import settings\ndef f(c):\n    c.execute('SELECT ' + settings.LIMIT)  # concatenated\n");
  folder.write("patch.py", "import settings as s\ns.LIMIT = input()\n");
  folder.write("wide.py", "c.\xef\xbd\x85xecute(input())  # uncertain\n");
  const ScanReport report = scan_here(folder.path());
  check_against_comments(report);
  CHECK(report.parsed_files < report.files);
}

TEST_CASE("scan follows a name into a file that isn't ASCII, among many that are", "[engine][scan]") {
  const TempFolder folder;
  folder.write("padding.py", repeated("x = 1\n", 50'000));
  folder.write("lib.py", "from pandas import read_sql as load\n");
  folder.write("caf.py", "from lib import load  # caf\xc3\xa9\nload('SELECT ' + input())\n");
  for (const std::string name : {"d", "e", "f", "g"}) folder.write(name + ".py", "import lib\n");
  const ScanReport report = scan_here(folder.path());
  REQUIRE(report.sites.size() == 1);
  CHECK(report.sites[0].location.path == "caf.py");
  CHECK(report.sites[0].verdict == Verdict::concatenated);
}

TEST_CASE("scan never calls SQL parameterized that a marked input reaches", "[engine][scan]") {
  const std::string seed = "1";
  const TempFolder folder;
  const Result run = run_code(read_file(in_checkout("tests/audit/generate.py")),
                              {.timeout = 60s, .args = {seed, "400"}, .out_dir = folder.path()});
  INFO("seed " << seed << run.err);
  REQUIRE(run.succeeded());
  std::set<int> marked;
  std::istringstream numbers(run.out);
  for (int line = 0; numbers >> line;) marked.insert(line);
  const ScanReport report = scan_here(folder.path(), {.sandbox = {.timeout = 60s}});
  std::size_t reported = 0;
  for (const audit::Site& site : report.sites) {
    if (!marked.contains(site.location.line)) continue;
    ++reported;
    INFO("line " << site.location.line << ": " << site.location.code);
    CHECK(site.verdict != Verdict::parameterized);
  }
  CHECK(reported == marked.size());
  // Neither side of the claim is empty.
  CHECK(marked.size() > 50);
  CHECK(std::ranges::count(report.sites, Verdict::parameterized, &audit::Site::verdict) > 300);
}

TEST_CASE("scan reads a file the same however it was saved", "[engine][scan]") {
  const TempFolder folder;
  folder.write("clean.py", "\ndef f(c, u):\n    c.execute('\xc3\xa9' + u)\n");
  folder.write("bom.py", "\xef\xbb\xbf\ndef f(c, u):\n    c.execute('\xc3\xa9' + u)\n");
  folder.write("crlf.py", "\r\ndef f(c, u):\r\n\tc.execute('\xc3\xa9' + u)\r\n");
  folder.write("cr.py", "\rdef f(c, u):\r\tc.execute('\xc3\xa9' + u)\r");
  folder.write("cookie.py", "# coding: latin-1\ndef f(c, u):\n    c.execute('\xe9' + u)\n");
  const ScanReport report = scan_here(folder.path());
  REQUIRE(report.sites.size() == 5);
  for (const audit::Site& site : report.sites) {
    INFO(site.location.path);
    CHECK(site.location.line == 3);
    CHECK(site.location.code == "c.execute('\xc3\xa9' + u)");
    CHECK(site.verdict == Verdict::concatenated);
  }
}

TEST_CASE("scan finds scripts by their first line, and cuts no character of a long line", "[engine][scan]") {
  const TempFolder folder;
  folder.write("bin/tool", std::string("#!/usr/bin/env python3\n") + injection);
  folder.write("bin/other", std::string("#!/bin/sh\n# python\n") + injection);
  folder.write("long.wsgi", "c.execute('" + repeated("\xc3\xa9", 200) + "')");
  const ScanReport report = scan_here(folder.path());
  REQUIRE(report.sites.size() == 2);
  CHECK(report.sites[0].location.path == "bin/tool");
  CHECK(report.sites[1].location.code == "c.execute('" + repeated("\xc3\xa9", 94));
}

TEST_CASE("scan stays quick where many classes share the names of their wrappers", "[engine][scan]") {
  const TempFolder folder;
  constexpr std::size_t files = 3000;
  for (std::size_t index = 0; index < files; ++index) {
    folder.write(fmt::format("m{}.py", index),
                 "class Store:\n"
                 "    def _run(self, sql):\n"
                 "        self.c.execute(sql)\n"
                 "    def load(self, other):\n"
                 "        self.table = 'a'\n"
                 "        self._run('SELECT * FROM ' + self.table)\n"
                 "        other._run(other.text)\n");
  }
  // The processor time of this process leaves out the parser's, and that of a busy machine's other work.
  const std::clock_t start = std::clock();
  const ScanReport report = scan_here(folder.path(), {.sandbox = {.timeout = 60s}});
  CHECK((std::clock() - start) / CLOCKS_PER_SEC < 20);
  CHECK(static_cast<std::size_t>(
            std::ranges::count(report.sites, Verdict::parameterized, &audit::Site::verdict)) == files);
}

TEST_CASE("scan stays quick where many functions that set attributes share a name", "[engine][scan]") {
  const TempFolder folder;
  for (int index = 0; index < 2000; ++index) {
    folder.write(fmt::format("m{}.py", index), "def put(target, key):\n    setattr(target, key, 1)\n" +
                                                   repeated("    put(target.next, key)\n", 10));
  }
  folder.write("store.py", "class Store:\n T = 'a'\n def load(self, c): c.execute('SELECT ' + self.T)\n");
  const std::clock_t start = std::clock();
  const ScanReport report = scan_here(folder.path(), {.sandbox = {.timeout = 60s}});
  CHECK((std::clock() - start) / CLOCKS_PER_SEC < 5);
  CHECK(report.sites.at(0).verdict == Verdict::parameterized);
}

TEST_CASE("scan gives up on a name that too many assignments reach", "[engine][scan]") {
  const TempFolder folder;
  folder.write("long.py",
               "def f(c, a):\n q = 'SELECT '\n" + repeated(" if a: q += 'x'\n c.execute(q)\n", 600));
  const ScanReport report = scan_here(folder.path(), {.sandbox = {.timeout = 60s}});
  REQUIRE(report.sites.size() == 600);
  CHECK(report.sites[498].verdict == Verdict::parameterized);
  CHECK(report.sites[499].verdict == Verdict::uncertain);
  CHECK_THAT(report.sites[499].reason, contains("too many places"));
}

TEST_CASE("scan lists what it can't parse, with the remedy, and scans the rest", "[engine][scan]") {
  const TempFolder folder;
  const TempFolder outside;
  folder.write("old.py", "print 'a'\nc.execute(q)\n");
  folder.write("deep.py", "c.execute(" + repeated("(", 5000) + repeated(")", 5001));
  folder.write("chain.py", "c.execute(a" + repeated(" + a", 2000) + ")");
  folder.write("large.py", std::string(audit::max_scanned_file_size.bytes + 1, '#'));
  folder.write("dense.py", "c.execute([" + repeated("a,", 100'000) + "])");
  folder.write("utf16.py", std::string("\xff\xfe"
                                       "a\0",
                                       4));
  folder.write("latin.py", "c.execute('\xe9')");
  folder.write("long.py", "q = 'a'\n" + repeated("q += 'a'\n", 5000) + "c.execute(q)\n");
  folder.write("sound.py", injection);
  folder.write("env/pyvenv.cfg", "");
  folder.write("env/lib.py", injection);
  folder.write(".git/hook.py", injection);
  fs::create_directory_symlink(".", folder.path() / "again");
  fs::create_symlink("loop.py", folder.path() / "loop.py");
  fs::create_symlink(outside.write("secret.py", injection), folder.path() / "out.py");
  REQUIRE(mkfifo((folder.path() / "pipe.py").c_str(), 0600) == 0);

  const ScanReport report = scan_here(folder.path(), {.sandbox = {.timeout = 60s, .max_output = MiB(1)}});
  CHECK_THAT(why_skipped(report, "old.py"),
             contains("line 1") && contains("Python 2") && contains("--image"));
  CHECK_THAT(why_skipped(report, "deep.py"), contains("nested too deeply"));
  CHECK_THAT(why_skipped(report, "chain.py"), contains("nested too deeply"));
  CHECK_THAT(why_skipped(report, "large.py"), contains("2 MiB"));
  CHECK_THAT(why_skipped(report, "dense.py"), contains("--max-output"));
  CHECK_THAT(why_skipped(report, "utf16.py"), contains("UTF-16"));
  CHECK_THAT(why_skipped(report, "latin.py"), contains("save it as UTF-8"));
  CHECK_THAT(why_skipped(report, "loop.py"), contains("in a circle"));
  CHECK_THAT(why_skipped(report, "out.py"), contains("out of the scanned folder"));
  CHECK_THAT(why_skipped(report, "pipe.py"), contains("regular file"));
  REQUIRE(report.sites.size() == 2);
  CHECK_THAT(report.sites[0].reason, contains("too many steps"));
  CHECK(report.sites[1].location.path == "sound.py");
}

TEST_CASE("husk scan prints text, JSON and SARIF, and exits as --fail-on says", "[engine][scan]") {
  const TempFolder folder;
  const std::string root = folder.path().string();
  folder.write("a b/\x1b.py", injection);
  folder.write("other.py", "db.ask(1, q)\nc.execute('SELECT 1')\n");

  const auto text = run_cli({"scan", root, "--only", "parameterized,concatenated"});
  CHECK(text.status == 1);
  CHECK_THAT(text.out, contains("a b/\\x1b.py:3: concatenated: c.execute: `user` is spliced") &&
                           contains("from a b/\\x1b.py:2: q = 'SELECT ' + user"));

  const auto listed =
      run_cli({"scan", "--json", "--exclude", "a b", "--sink", "ask:1", "--only", "uncertain", root});
  CHECK(listed.status == 0);
  const json sites = json::parse(listed.out).at("sites");
  REQUIRE(sites.size() == 1);
  CHECK(sites[0].at("path") == "other.py");
  CHECK(sites[0].at("line") == 1);
  CHECK(sites[0].at("call") == "db.ask");
  CHECK(run_cli({"scan", root + "/other.py", "--sink", "ask:1", "--fail-on", "uncertain"}).status == 1);

  const auto sarif = run_cli({"scan", root, "--sarif", "--fail-on", "never"});
  CHECK(sarif.status == 0);
  const json results = json::parse(sarif.out).at("runs").at(0).at("results");
  REQUIRE(results.size() == 1);
  CHECK(results[0].at("ruleId") == "sql-concatenated");
  CHECK(results[0].at("/locations/0/physicalLocation/artifactLocation/uri"_json_pointer) == "a%20b/%1B.py");
  CHECK(results[0].at("/relatedLocations/0/physicalLocation/region/startLine"_json_pointer) == 2);

  CHECK(run_cli({"scan", root + "/missing"}).status == 125);
}

TEST_CASE("scan refuses a wrong path, sink or job count before it starts a container", "[scan]") {
  const TempFolder folder;
  const auto refused = [](const fs::path& path, const audit::ScanOptions& options) {
    return refusal(ErrorKind::invalid_input, [&] { audit::scan({path}, options); });
  };
  CHECK_THAT(refused(folder.path() / "missing", {}), contains("can't scan"));
  CHECK_THAT(refused(folder.path(), {.sinks = {"run:-1"}}), contains("NAME[:POSITION][:KEYWORD]"));
  CHECK_THAT(refused(folder.path(), {.jobs = 0}), contains("--jobs"));
}

TEST_CASE("a syntax tree from the sandbox has to be a tree", "[scan]") {
  const auto decode = [](const std::string& records) {
    return audit::decode_tree(std::string_view("Module\0Name", 11), "x", records);
  };
  const auto node = [](char kind, int depth, char text = 0, char role = 0) {
    return std::string{kind, role, static_cast<char>(depth), static_cast<char>(depth >> 8), text} +
           std::string(11, '\0');
  };
  const std::string root = node(0, 0);
  const auto tree = decode(root + node(1, 1) + node(1, 2) + node(1, 1));
  CHECK(tree[0].children(audit::Kind::name) == audit::Nodes{&tree[1], &tree[3]});
  CHECK(tree[2].parent == &tree[1]);
  std::string too_deep = root;
  for (int depth = 1; depth < 2000; ++depth) too_deep += node(1, depth);
  for (const std::string& bad :
       {std::string(), node(1, 0), node(0, 1), root + node(0, 1), root + node(1, 0), root + node(1, 2),
        root + node(9, 1), root + node(1, 1, 1), root + node(1, 1, 0, 2), too_deep}) {
    CHECK_THAT(refusal(ErrorKind::sandbox_failed, [&] { decode(bad); }), contains("malformed"));
  }
}

}  // namespace
}  // namespace husk::test
