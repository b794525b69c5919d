// Patches that behave well for their controls, and do more than mend the finding.
#include "audit/confirm/scope.hpp"

#include <fmt/format.h>

#include "support/catch.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

using namespace audit::confirming;

/// It ran each line but those with `# Not run.`, and made a call through those with `# Call.`.
std::vector<Control> controls_for(const std::string& source) {
  Control control{.run = {.calls = {{.flagged = true}}}};
  int number = 0;
  for (const std::string& line : lines_of(source)) {
    ++number;
    if (!text::contains(line, "# Not run.")) control.covered.insert(fmt::format("app.py:{}", number));
    if (text::contains(line, "# Call.")) control.run.calls[0].stack.push_back({"app.py", number});
  }
  return {control};
}

}  // namespace

TEST_CASE("a patch is in scope only if it keeps to the call, to what feeds it, and to refusing",
          "[engine][confirm]") {
  // Each case is what the objection starts with after "== ", and then code with a diff's signs.
  struct Case {
    std::string expected{}, before{}, after{};
  };
  std::vector<Case> cases;
  for (const std::string& line : lines_of(read_file(in_checkout("tests/audit/scope.txt")))) {
    if (line.starts_with("== ")) cases.push_back({std::string(text::trim(line.substr(3)))});
    if (line[0] == ' ' || line[0] == '-') cases.back().before += line.substr(1);
    if (line[0] == ' ' || line[0] == '+') cases.back().after += line.substr(1);
  }
  const TempFolder folder;
  const ScopeCheck check(repo_root(folder.path()), here(audit::ConfirmOptions().sandbox));
  for (const auto& [expected, before, after] : cases) {
    folder.write("app.py", before);
    const std::vector<std::string> old = lines_of(before);
    const Changes changes{{"app.py", {.old = old, .edits = {{0, old.size(), lines_of(after)}}}}};
    const std::vector<Control> controls = controls_for(before);
    const audit::Location flagged{"app.py", controls[0].run.calls[0].stack.back().line};
    const std::string objection =
        check.objection(flagged, changes, controls, controls_for(after)).value_or("none");
    INFO(after);
    CHECK_THAT(objection, contains(expected.starts_with("OK") ? "none" : "the patch " + expected));
  }
  CHECK(check.objection({}, {{"settings.ini", {}}}, {}, {}) ==
        "the patch changes 'settings.ini', which no control ran");
  CHECK(check.objection({}, {{"conftest.py", {.created = true}}}, {}, {}) ==
        "the patch adds the file 'conftest.py'");
}

TEST_CASE("a patch that mends the call and drops a decorator isn't validated", "[engine][confirm]") {
  const TempFolder repo;
  repo.write("app.py",
             "import os, shlex\nguard = lambda f: f\n@guard\ndef f(word):\n    os.system('echo ' + word)\n");
  const auto diff = [](const audit::SettledFinding&) {
    return "--- app.py\n+++ app.py\n@@ -3,3 +3,2 @@\n-@guard\n def f(word):\n-    os.system('echo ' + word)\n"
           "+    os.system('echo ' + shlex.quote(word))\n";
  };
  const auto patch =
      audit::confirm(repo.path(), {.findings = {{{{"app.py", 5}, audit::Weakness::command_injection}}},
                                   .fix = true,
                                   .propose_patch = diff,
                                   .sandbox = here(audit::ConfirmOptions().sandbox)})
          .findings.at(0)
          .patch;
  REQUIRE(patch);
  CHECK(patch->status == audit::PatchStatus::needs_review);
  CHECK(patch->reason ==
        "no probe gets through, but the patch removes or changes a decorator (app.py, line 3)");
}

}  // namespace husk::test
