// Verdicts and patches, on a real engine.
#include <fmt/format.h>
#include <husk/audit/confirm.hpp>

#include <algorithm>
#include <filesystem>

#include "audit/confirm/repo.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

namespace fs = std::filesystem;
using audit::ConfirmOptions;
using audit::SettledFinding;
using audit::Weakness;
using text::contains;

std::vector<SettledFinding> confirm_here(const fs::path& repo, ConfirmOptions options) {
  options.sandbox = here(options.sandbox);
  return audit::confirm(repo, options).findings;
}

audit::Conclusion verdict_for(std::string_view reason) {
  if (contains("structure_changed command_added folder_left code_added object_chosen", reason))
    return audit::Conclusion::confirmed;
  if (contains("bound neutralised rejected never_flowed", reason)) return audit::Conclusion::not_reproduced;
  return audit::Conclusion::uncertain;
}

/// Settles the findings that the files mark (see findings/README.md), and checks each against its mark.
std::vector<SettledFinding> check_marks(const std::string& folder, const std::vector<std::string>& files,
                                        const Options& sandbox = ConfirmOptions().sandbox) {
  const fs::path repo = in_checkout("tests/audit/findings/" + folder);
  const std::map<std::string_view, Weakness> classes{{"sql:", Weakness::sql_injection},
                                                     {"command:", Weakness::command_injection},
                                                     {"path:", Weakness::path_traversal},
                                                     {"code:", Weakness::code_injection},
                                                     {"load:", Weakness::deserialization}};
  std::map<bool, std::vector<audit::Suspect>> by_fixing;
  for (const std::string& file : files) {
    int number = 0;
    for (const std::string& line : audit::confirming::lines_of(read_file(repo / file))) {
      ++number;
      const auto words = text::split(line, " \n");
      if (words.size() < 3 || words[0] != "#" || !classes.contains(words[1])) continue;
      by_fixing[words.size() > 3].push_back(
          {{file, number + 1},
           classes.at(words[1]),
           fmt::format("{} {}", words[2], words.size() > 3 ? words[3] : "")});
    }
  }
  std::vector<SettledFinding> all;
  for (const auto& [fix, suspects] : by_fixing) {
    for (const SettledFinding& finding :
         confirm_here(repo, {.findings = suspects, .fix = fix, .sandbox = sandbox})) {
      INFO(to_json(finding));
      CHECK(fmt::format("{} {}", finding.reason, finding.patch ? to_string(finding.patch->status) : "") ==
            finding.suspect.rule);
      CHECK(finding.verdict == verdict_for(finding.reason));
      CHECK(finding.next_step.empty() == (finding.verdict != audit::Conclusion::uncertain));
      all.push_back(finding);
    }
  }
  REQUIRE(all.size() > 2);
  return all;
}

bool has_note(const SettledFinding& finding, std::string_view words) {
  return std::ranges::any_of(finding.evidence.notes,
                             [&](const std::string& note) { return contains(note, words); });
}

const SettledFinding& entered_at(const std::vector<SettledFinding>& findings, std::string_view entry) {
  const auto found = std::ranges::find_if(
      findings, [&](const SettledFinding& finding) { return finding.evidence.entry.ends_with(entry); });
  REQUIRE(found != findings.end());
  return *found;
}

}  // namespace

TEST_CASE("SQL findings get their verdicts and patches", "[engine][confirm]") {
  const auto findings = check_marks("plain", {"sql.py", "servers.py"});
  CHECK(has_note(entered_at(findings, "missing_database"), "created the table notes from sql.py"));
  CHECK(entered_at(findings, "half_fixed").evidence.input == "parameter:role");
  // Binding the escaped one would escape it twice.
  CHECK(contains(entered_at(findings, "half_fixed").patch->diff, "execute(query, (role,))"));
}

TEST_CASE("command and path findings get their verdicts and patches", "[engine][confirm]") {
  const auto findings = check_marks("plain", {"commands.py", "paths.py"});
  const audit::Evidence& through_caller = entered_at(findings, "greet").evidence;
  REQUIRE(through_caller.chain.size() == 2);
  CHECK(through_caller.chain.back().function == "run");
  CHECK(through_caller.control == "echo hello huskaa");
  CHECK(through_caller.reached == "echo hello " + through_caller.probe);
}

TEST_CASE("methods, coroutines, nested functions, helpers and scripts are driven", "[engine][confirm]") {
  const auto findings = check_marks("plain", {"drivers.py"});
  CHECK(has_note(entered_at(findings, "decorated"), "decorators of decorated were left out"));
}

TEST_CASE("a guard clears a finding only where it is shown to stop an attack", "[engine][confirm]") {
  const auto findings = check_marks("plain", {"guards.py"});
  CHECK(entered_at(findings, ": suffix").evidence.probe.ends_with(" .log"));
  // The evidence has the probe as it would be sent.
  CHECK(entered_at(findings, "in_hex").evidence.probe.starts_with("6875736B"));
  CHECK(entered_at(findings, "forgets_redirection").evidence.reached == "echo h>skaa");
}

TEST_CASE("a guard that some inputs get round doesn't clear a finding", "[engine][confirm]") {
  check_marks("plain", {"bypasses.py"});
}

TEST_CASE("text from something that husk didn't vary is never cleared", "[engine][confirm]") {
  const auto findings = check_marks("plain", {"origins.py"});
  CHECK(contains(entered_at(findings, "environment_at_import").message,
                 "`os.environ.get('TABLE', 'users')` at origins.py:"));
}

TEST_CASE("what is changed under another name is no constant, and run-time values are no allow list",
          "[engine][confirm]") {
  check_marks("plain", {"aliases.py", "lists.py"});
}

TEST_CASE("code injection and deserialization get their verdicts", "[engine][confirm]") {
  check_marks("plain", {"evaluated.py"});
}

TEST_CASE("an application is started from its entry module, and http.server's handlers are driven",
          "[engine][confirm]") {
  check_marks("handlers", {"server.py", "model.py"});
}

TEST_CASE("aiohttp's and connexion's handlers are driven through their routes", "[engine][confirm]") {
  check_marks("async_shop", {"site_app.py", "operations.py"}, {.timeout = 80s, .image = "husk-test-web"});
}

TEST_CASE("every part of a request is an input", "[engine][confirm]") {
  check_marks("flask_shop", {"shop/parts.py"}, {.timeout = 80s, .image = "husk-test-web"});
}

TEST_CASE("findings share a start-up, and each starts from clean state", "[engine][confirm]") {
  const TempFolder repo;
  repo.write("count", "0");
  std::string source =
      "import http.server, os, time\n"
      "STARTED, SEEN = time.monotonic_ns() % 10**8, []\n"
      "def leave_traces():\n"
      "    state = len(SEEN), int(open('count').read()), int(os.path.exists('/dev/shm/new'))\n"
      "    SEEN.append(1); open('count', 'w').write('1'); open('/dev/shm/new', 'w').close()\n"
      "    return '%d %d%d%d' % (STARTED, *state)\n";
  for (const char* name : {"f", "g", "h"})
    source += fmt::format(
        "def {}(word):\n    text = f'echo {{leave_traces()}} {{word}}'\n    os.system(text)\n", name);
  repo.write("app.py", source + "http.server.HTTPServer(('127.0.0.1', 0), None).serve_forever()\n");
  ConfirmOptions options{.findings = std::vector<audit::Suspect>(), .jobs = 1};
  for (const int line : {8, 9, 11, 15})
    options.findings->push_back({{"app.py", line}, Weakness::command_injection});
  const auto findings = confirm_here(repo.path(), options);
  CHECK(findings.at(0).evidence.control.ends_with(" 000 huskaa"));
  for (const SettledFinding& finding : findings) {
    CHECK(finding.reason == "command_added");
    CHECK(finding.evidence.control == findings[0].evidence.control);
  }
  // Each run has a canary of its own, so the line that builds the text and the call had one between them.
  CHECK(findings.at(0).evidence.probe == findings.at(1).evidence.probe);
  CHECK(findings.at(0).evidence.probe != findings.at(2).evidence.probe);
}

TEST_CASE("the next step fits what stopped the code", "[engine][confirm]") {
  const std::map<std::string, std::string> steps{{"import a_package_that_is_missing", "husk image build"},
                                                 {"from os import a_name_that_is_gone", "with the versions"},
                                                 {"KEY = os.environ['KEY']", "--env"},
                                                 {"raise ConnectionRefusedError", "no network"},
                                                 {"open('settings.ini')", "Write that file"},
                                                 {"1 / 0", "replace what fails"}};
  const TempFolder repo;
  ConfirmOptions options{.findings = std::vector<audit::Suspect>(), .jobs = 1};
  for (const auto& [line, step] : steps) {
    const std::string name = fmt::format("app{}.py", options.findings->size());
    repo.write(name, "import os\n" + line + "\ndef f(word):\n    exec(word)\n");
    options.findings->push_back({{name, 4}, Weakness::command_injection, step});
  }
  for (const SettledFinding& finding : confirm_here(repo.path(), options)) {
    INFO(to_json(finding));
    CHECK(contains(finding.next_step, finding.suspect.rule));
    CHECK(finding.suspect.weakness == Weakness::code_injection);
  }
}

TEST_CASE("each wall is named, and the other findings go on", "[engine][confirm]") {
  check_marks("plain", {"walls.py"}, {.timeout = 20s});
}

TEST_CASE("code that uses up the memory is uncertain", "[engine][confirm]") {
  const TempFolder repo;
  repo.write("app.py",
             "import os\ndef f(word):\n    big = b'x' * (256 << 20)\n    os.system('echo ' + word)\n");
  const auto findings =
      confirm_here(repo.path(), {.findings = {{{{"app.py", 4}, Weakness::command_injection}}},
                                 .sandbox = {.timeout = 40s, .memory = MiB(96)}});
  CHECK(findings.at(0).reason == "out_of_memory");
  CHECK(findings.at(0).next_step == "Raise --memory");
}

TEST_CASE("Flask views are driven through their factory and routes", "[engine][confirm]") {
  const auto findings = check_marks("flask_shop", {"shop/__init__.py", "shop/pages.py", "shop/account.py"},
                                    {.timeout = 80s, .image = "husk-test-web"});
  CHECK(entered_at(findings, "create_app.nested").evidence.input == "json:message.text");
  CHECK(entered_at(findings, "create_app.nested").evidence.inputs.at("cookie:role") == "admin");
}

TEST_CASE("FastAPI routes get only what their schema lets through", "[engine][confirm]") {
  check_marks("fastapi_shop", {"api.py"}, {.timeout = 80s, .image = "husk-test-web"});
}

TEST_CASE("Django views get a database, fixtures, a user and the rows that they look up",
          "[engine][confirm]") {
  const auto findings = check_marks("django_shop", {"shop/views.py", "shop/api.py"},
                                    {.timeout = 80s, .image = "husk-test-web"});
  CHECK(has_note(entered_at(findings, "orders"), "a row was made: shop.Customer(name='huskaa')"));
  CHECK(has_note(entered_at(findings, "WhenOpen.put"), "loaded the fixture shop/fixtures/branches.json"));
}

TEST_CASE("a patch is validated only if it closes every way in and keeps the behaviour",
          "[engine][confirm]") {
  const TempFolder repo;
  const std::string first = "    db.execute(f\"UPDATE t SET n = n + 1 WHERE name = '{name}'\")\n";
  const std::string second = "    return db.execute(f\"SELECT n FROM t WHERE name = '{name}'\").fetchall()\n";
  const std::string bound_first = "    db.execute('UPDATE t SET n = n + 1 WHERE name = ?', (name,))\n";
  const std::string bound_second =
      "    return db.execute('SELECT n FROM t WHERE name = ?', (name,)).fetchall()\n";
  const auto both = [&](const std::string& one, const std::string& two) {
    return "-" + first + "-" + second + "+" + one + "+" + two;
  };
  struct Case {
    std::string hunk, outcome;
  };
  const std::vector<Case> cases{
      {both(bound_first, bound_second), "validated: no probe gets through"},
      {both(bound_first, second),
       "failed: with the patch, a probe in parameter:name changed the SQL's structure"},
      {both("    pass\n", bound_second), "failed: the control made 3 of its 4 calls"},
      {both("    pass\n", "    return []\n"), "failed: the control made 2 of its 4 calls"},
      {both(bound_first, "    db.execute('SELECT n FROM t WHERE name = ?', (name,))\n"),
       "failed: the control returned '[]' before, and now returned 'None'"},
      {both(bound_first, "    return db.execute('SELECT n FROM t WHERE name = %s', (name,))\n"),
       "failed: the control's call now fails with OperationalError"},
      {both(bound_first, "    return (\n"), "failed: the patched code doesn't run (syntax_error)"},
      {both("    db.execute('UPDATE t SET n = n + 1 WHERE name = ? AND n > 0', (name,))\n", bound_second),
       "failed: the control returned '[[1]]' before"},
      {both("    db.execute('UPDATE t SET n = n + 1 WHERE name IN (?)', (name,))\n", bound_second),
       "needs_review: the control's call was"},
      {"+    assert name in ['bob']\n " + first, "needs_review: the patch only lets listed values through"},
      {"-    something else\n+    pass\n",
       "failed: there is no patch to try: '10.py' doesn't have the lines"},
  };
  const std::string source =
      "import sqlite3\ndef visit(name):\n    db = sqlite3.connect(':memory:')\n    "
      "db.execute('CREATE TABLE t (name, n)')\n"
      "    db.execute(\"INSERT INTO t VALUES ('ada', 0)\")\n" +
      first + second;
  ConfirmOptions options{.findings = std::vector<audit::Suspect>(), .fix = true};
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const std::string name = fmt::format("{}.py", index);
    repo.write(name, source);
    options.findings->push_back({{name, 6}, Weakness::sql_injection});
  }
  options.propose_patch = [&](const SettledFinding& finding) {
    const std::string& path = finding.suspect.location.path;
    return fmt::format("--- a/{0}\n+++ b/{0}\n@@ -6 +6 @@\n{1}", path, cases.at(std::stoul(path)).hunk);
  };
  const auto findings = confirm_here(repo.path(), options);
  for (std::size_t index = 0; index < cases.size(); ++index) {
    REQUIRE(findings[index].patch);
    const std::string outcome =
        fmt::format("{}: {}", to_string(findings[index].patch->status), findings[index].patch->reason);
    CHECK(outcome.substr(0, cases[index].outcome.size()) == cases[index].outcome);
  }
}

TEST_CASE("a patch has to keep what lasts, and may drop the shell", "[engine][confirm]") {
  const auto outcome = [](Weakness weakness, const std::string& old, const std::string& now) {
    const TempFolder repo;
    repo.write("app.py", "import os, sqlite3, subprocess\ndef f(word):\n    " + old + "\n");
    const auto diff = [&](const SettledFinding&) {
      return fmt::format("--- app.py\n+++ app.py\n@@ -3 +3 @@\n-    {}\n+    {}\n", old, now);
    };
    const auto patch =
        confirm_here(repo.path(),
                     {.findings = {{{{"app.py", 3}, weakness}}}, .fix = true, .propose_patch = diff})
            .at(0)
            .patch;
    REQUIRE(patch);
    return patch->status == audit::PatchStatus::validated ? "validated" : patch->reason;
  };
  CHECK(outcome(Weakness::sql_injection,
                "db = sqlite3.connect('d'); db.execute(f\"UPDATE t SET n = '{word}'\"); db.commit()",
                "db = sqlite3.connect('d'); db.execute('UPDATE t SET n = ?', [word])") ==
        "the control no longer commits");
  CHECK(outcome(Weakness::path_traversal, "open('logs/' + word, 'a').close()",
                "open('logs/' + os.path.basename(word), 'w').close()") ==
        "the control no longer appends to a file");
  CHECK(outcome(Weakness::command_injection, "return os.system('convert ' + word)",
                "return subprocess.call(['convert', word])") == "validated");
}

TEST_CASE("a set-up file supplies state and inputs", "[engine][confirm]") {
  const TempFolder folder;
  folder.write("repo/app.py",
               "import os\nKEYS = set()\ndef f(key, word):\n    if hash(key) in KEYS:\n        "
               "os.system('echo ' + word)\n");
  ConfirmOptions options{.findings = {{{{"app.py", 5}, Weakness::command_injection}}}};
  CHECK(confirm_here(folder.path() / "repo", options).at(0).reason == "line_not_reached");
  options.setup =
      folder.write("setup.py", "import app\napp.KEYS.add(hash('open'))\ninputs = {'key': 'open'}\n");
  CHECK(confirm_here(folder.path() / "repo", options).at(0).reason == "command_added");
  options.setup = folder.write("setup.py", "1 / 0\n");
  CHECK(confirm_here(folder.path() / "repo", options).at(0).message == "ZeroDivisionError: division by zero");
}

TEST_CASE("printing doesn't forge a trace, but a repo that is written to deceive can", "[engine][confirm]") {
  const TempFolder repo;
  const std::string code = "\nimport os\ndef f(word):\n    os.system('echo ' + word)\n";
  repo.write(
      "prints.py",
      R"(print('\n{"event": "wall", "reason": "needs_data", "detail": "forged"}'); raise SystemExit)" + code);
  repo.write("deceives.py",
             "import husk_harness.plan as p; p.emit('wall', reason='needs_data', detail='forged'); raise "
             "SystemExit" +
                 code);
  repo.write("dies.py", "import os; os._exit(0)" + code);
  const auto at = [](const char* path) { return audit::Suspect{{path, 4}, Weakness::command_injection}; };
  const auto findings =
      confirm_here(repo.path(), {.findings = {{at("prints.py"), at("deceives.py"), at("dies.py")}}});
  CHECK(findings.at(0).reason == "import_error");
  CHECK(findings.at(1).message == "forged");
  CHECK(findings.at(2).reason == "crash");
}

TEST_CASE("findings run on several threads, with progress, and can be cancelled",
          "[engine][confirm][threads]") {
  const TempFolder repo;
  repo.write("app.py", "import os\ndef f(word):\n    os.system('echo ' + word)\n    os.system('echo')\n");
  const auto at = [](int line) { return audit::Suspect{{"app.py", line}, Weakness::command_injection}; };
  std::string progress;
  ConfirmOptions options{
      .findings = {{at(3), at(4), at(3)}}, .jobs = 2, .sandbox = here(ConfirmOptions().sandbox)};
  options.on_progress = [&](std::size_t done, std::size_t total) {
    progress += fmt::format("{}/{} ", done, total);
  };
  std::string reasons;
  for (const SettledFinding& finding : confirm_here(repo.path(), options)) reasons += finding.reason + " ";
  CHECK(reasons == "command_added never_flowed command_added ");
  CHECK(progress == "0/2 1/2 2/2 ");
  options.on_progress = [&](std::size_t, std::size_t) { options.sandbox.cancel.cancel(); };
  CHECK(audit::confirm(repo.path(), options).cancelled);
}

TEST_CASE("a finding that can't be placed is uncertain, and starts no container", "[confirm]") {
  const TempFolder folder;
  const fs::path secret = folder.write("secret.py", "password = 1\n");
  folder.write("repo/app.py", "first\r\nsecond\r\n");
  fs::create_symlink(secret, folder.path() / "repo/link.py");
  const auto reason = [&](const audit::Location& at, Weakness weakness = Weakness::sql_injection) {
    const audit::ConfirmReport report = audit::confirm(
        folder.path() / "repo", {.findings = {{{at, weakness}}}, .sandbox = {.image = "no-such-image"}});
    CHECK(!contains(to_json(report), "password"));
    return report.findings.at(0).reason;
  };
  CHECK(reason({"../secret.py", 1}) == "outside_repo");
  CHECK(reason({secret.string(), 1}) == "outside_repo");
  CHECK(reason({"link.py", 1}) == "outside_repo");
  CHECK(reason({"gone.py", 1}) == "missing_file");
  CHECK(reason({"app.py", 3}) == "stale_line");
  CHECK(reason({"app.py", -1}) == "stale_line");
  CHECK(reason({".\\app.py", 2, "first"}) == "stale_line");
  CHECK(reason({"src/repo/app.py", 2, "first"}) == "stale_line");
  CHECK(reason({"app.py", 1}, Weakness::other) == "unsupported_class");

  fs::resize_file(folder.write("repo/huge", ""), audit::max_repo_size.bytes);
  CHECK(contains(refusal(ErrorKind::invalid_input, [&] { audit::confirm(folder.path() / "repo"); }),
                 "over the limit of 1 GiB"));
}

}  // namespace husk::test
