// Runs the manual's examples as they stand, and follows its links.
#include <fmt/format.h>

#include <filesystem>

#include "support/catch.hpp"
#include "support/environment.hpp"
#include "support/sandbox.hpp"
#include "support/temp_folder.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

using Lines = std::vector<std::string>;

/// A page's fenced blocks in one language. A line that ends in a backslash is joined to the next.
std::vector<Lines> blocks(const std::string& page, const std::string& language) {
  const std::string readme = read_file(in_checkout(page));
  std::vector<Lines> found;
  bool inside = false;
  for (const std::string_view line : text::split(readme, "\n")) {
    if (line.starts_with("```")) {
      inside = line == "```" + language;
      if (inside) found.emplace_back();
    } else if (inside && !found.back().empty() && found.back().back().ends_with('\\')) {
      found.back().back().append("\n").append(line);
    } else if (inside) {
      found.back().emplace_back(line);
    }
  }
  return found;
}

/// What follows the marker, or nothing.
std::string after(const std::string& line, std::string_view marker) {
  const std::size_t start = line.find(marker);
  return start == std::string::npos ? "" : line.substr(start + marker.size());
}

TEST_CASE("the C++ in the manual prints what its comments say", "[engine][docs]") {
  const std::filesystem::path page =
      GENERATE("README.md", "docs/library.md", "docs/pool.md", "docs/sessions.md");
  auto programs = blocks(page, "cpp");
  std::erase_if(programs, [](const Lines& lines) { return !lines.front().starts_with("#include"); });
  REQUIRE(!programs.empty());
  for (std::size_t index = 0; index < programs.size(); ++index) {
    std::string promised;
    for (const std::string& line : programs[index]) {
      if (text::contains(line, "std::cout")) promised += after(line, "  // ") + "\n";
    }
    const auto finished =
        process::run({{fmt::format("{}/{}_{}", HUSK_README_PROGRAMS, page.stem().string(), index + 1)}});
    CAPTURE(index, finished.err);
    CHECK(finished.status == 0);
    CHECK(finished.out == promised);
  }
}

TEST_CASE("each link in the manual leads to a file", "[docs]") {
  std::vector<std::filesystem::path> pages{in_checkout("README.md"), in_checkout("CHANGELOG.md")};
  for (const auto& entry : std::filesystem::directory_iterator(in_checkout("docs"))) pages.push_back(entry);
  for (const std::filesystem::path& page : pages) {
    for (std::string rest = after(read_file(page), "]("); !rest.empty(); rest = after(rest, "](")) {
      const std::string target = rest.substr(0, rest.find_first_of("#)"));
      if (text::contains(target, " ")) continue;  // A lambda's parameters.
      CAPTURE(page, target);
      CHECK((target.starts_with("https://") || std::filesystem::exists(page.parent_path() / target)));
    }
  }
}

// A command has to exit with 0, or with N where its comment ends in "exits with N".
TEST_CASE("the shell commands in the README work", "[engine][docs]") {
  const TempFolder folder;
  for (const char* name : {"examples", "fixtures"})
    std::filesystem::copy(in_checkout(name), folder.path() / name, std::filesystem::copy_options::recursive);
  const std::string path = std::filesystem::path(HUSK_CLI).parent_path().string() + ":" + variable("PATH");
  int count = 0;
  for (const Lines& block : blocks("README.md", "sh")) {
    for (const std::string& line : block) {
      // CI runs ./dev itself, and from here it would run this test again. `./dev wheel` installs with pip.
      if (line.starts_with("./dev ") || line.starts_with("pip ") || line.starts_with('#')) continue;
      const auto finished = process::run(
          {.argv = {"bash", "-o", "pipefail", "-c", line}, .env = {"PATH=" + path}, .folder = folder.path()},
          {.timeout = 200s});
      CAPTURE(line, finished.out, finished.err);
      CHECK(finished.status == text::to_integer<int>(after(line, "exits with ")).value_or(0));
      ++count;
    }
  }
  CHECK(count > 0);
}

}  // namespace
}  // namespace husk::test
