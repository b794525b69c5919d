// `husk run notebook.ipynb`.
#include "json/syntax.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"

namespace husk::test {
namespace {

std::string notebook_of(const std::vector<std::string>& sources) {
  json::Array cells{json::Object{{"cell_type", "markdown"}, {"source", "raise SystemExit"}}};
  for (const std::string& source : sources)
    cells.emplace_back(
        json::Object{{"cell_type", "code"}, {"source", std::vector<std::string>{"# a line\n", source}}});
  return json::to_text(json::Object{{"cells", cells}, {"nbformat", 4}});
}

TEST_CASE("a notebook's cells run in order and leave what is there at their end", "[engine][session]") {
  const TempFolder folder;
  const auto notebook = folder.write(
      "a.IPYNB",
      "\xef\xbb\xbf" +
          notebook_of({"import os; x = 6; print('one'); os.system('echo 1 > kept; touch gone figure-1.svg')",
                       "!echo 2 > kept; rm gone\ndisplay({'image/svg+xml': '<svg/>'}, raw=True)\nx * 7"}));
  const auto finished = run_cli({"run", notebook, "--out", folder.path() / "out"});
  CHECK(finished.status == 0);
  CHECK(finished.err.empty());
  CHECK(finished.out == "one\n0\n42\n");
  CHECK(read_file(folder.path() / "out/kept") == "2\n");
  CHECK(read_file(folder.path() / "out/figure-2.svg") == "<svg/>");
  CHECK_FALSE(std::filesystem::exists(folder.path() / "out/gone"));
  CHECK(run_cli({"run", notebook, "--out", folder.path() / "out"}).status == 122);
  CHECK(run_cli({"run", notebook, "--fail-on", "process_spawn"}).status == 123);
}

TEST_CASE("a notebook fails at its first exception or exit and at the limits of the whole",
          "[engine][session]") {
  const TempFolder folder;
  const auto fails = [&](const std::string& cell, int status, const char* why) {
    const auto notebook =
        folder.write("a.ipynb", notebook_of({"import os, time", cell, cell, "print('reached')"}));
    const auto finished = run_cli({"run", notebook, "--timeout=2", "--max-output=1k"});
    CHECK(finished.status == status);
    CHECK_THAT(finished.err, contains(why));
    CHECK_THAT(finished.out, !contains("reached"));
  };
  fails("1 / 0", 1, "    1 / 0\n");
  fails("exit()", 1, "stopped in code cell 2 of 4");
  fails("os._exit(0)", 1, "exited with 0");
  fails("time.sleep(1.1)", 124, "time limit of 2 s");
  fails("print('x' * 600)", 137, "output limit");
}

TEST_CASE("a file that is no notebook of Python is refused with the cause", "[session]") {
  const TempFolder folder;
  for (const auto& [content, cause] : std::vector<std::pair<std::string, const char*>>{
           {R"({"cells": []})", "it has no code"},
           {R"({"cells": [{"cell_type": "Code", "source": ""}]})", "neither code"},
           {R"({"cells": [{"cell_type": "code", "source": [1]}]})", "isn't text"},
           {R"({"cells": [], "metadata": {"kernelspec": {"language": "R"}}})", "its language is 'R'"},
           {R"({"worksheets": []})", "format 4"},
           {"\xff\xfe{", "UTF-16"},
           {"print(1)", "isn't valid JSON"}}) {
    const auto finished = run_cli({"run", folder.write("a.ipynb", content)});
    CHECK(finished.status == 125);
    CHECK_THAT(finished.err, contains(cause));
  }
}

}  // namespace
}  // namespace husk::test
