// Diffs, checked against git.
#include "audit/confirm/diff.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "process/run.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/temp_folder.hpp"
#include "text/strings.hpp"

namespace husk::test {
namespace {

using namespace audit::confirming;

/// The file after the diff, which is the same by husk's own reckoning and by `git apply` of what it writes.
std::string patched(const std::string& name, const std::string& content, const std::string& diff) {
  const TempFolder repo;
  if (!content.empty()) repo.write(name, content);
  const Changes changes = parse_diff(repo_root(repo.path()), diff);
  const process::Finished git = process::run({.argv = {"git", "apply"}, .folder = repo.path()},
                                             {.input = process::input_of(to_diff(changes))});
  INFO(git.err << to_diff(changes));
  REQUIRE(git.ok());
  CHECK(read_file(repo.path() / name) == changes.at(name).patched());
  CHECK(to_diff(changes).size() > name.size());
  return changes.at(name).patched();
}

}  // namespace

TEST_CASE("a diff as people and models write it becomes one that git applies", "[confirm]") {
  const std::string head = "--- a/f\n+++ b/f\n";
  CHECK(patched("f", "a\n\nb\n",
                "Here you are:\n```diff\n" + head + "@@ -40,9 +40,1 @@\n a\n\n-b\n+c\n```\nDone.") ==
        "a\n\nc\n");
  CHECK(patched("f", "a\r\nb\r\n", head + "@@ -2 +2 @@\n-b\n+c\n\n") == "a\r\nc\r\n");
  CHECK(patched("f", "a\nb\n", "\xef\xbb\xbf--- f\t2024\r\n+++ f.new\t2024\r\n@@ -2 +2 @@\r\n-b\r\n+c\r\n") ==
        "a\nc\n");
  CHECK(patched("f", "a\nb", head + "@@ -2 +2,2 @@\n b\n+c\n\\ No newline at end of file\n") == "a\nb\nc");
  CHECK(patched("f", "x\ny\nx\n", head + "@@ -3 +3 @@\n-x\n+z\n-- \n2.39.5\n") == "x\ny\nz\n");
  CHECK(patched("f", "1\n2\n3\n4\n5\n6\n7\n8\n9\n", head + "@@ -1 +1 @@\n+0\n 1\n@@ -9 +9 @@\n-9\n") ==
        "0\n1\n2\n3\n4\n5\n6\n7\n8\n");
  CHECK(patched("f", "a\n", "--- old/f\n+++ new/f\n@@ -1 +1 @@\n-a\n+b\n") == "b\n");
  CHECK(patched("d/f", "a\n", "--- a/service/d/f\n+++ b/service/d/f\n@@ -1 +1 @@\n-a\n+b\n") == "b\n");
  CHECK(patched("d/n w", "", "--- /dev/null\n+++ b/d/n w\n@@ -0,0 +1 @@\n+a\n") == "a\n");
  CHECK(patched("\xc3\xa9", "a\n", "--- \"a/\\303\\251\"\n+++ \"b/\\303\\251\"\n@@ -1 +1 @@\n-a\n+b\n") ==
        "b\n");
}

TEST_CASE("no line of a patched file is joined to the next", "[confirm]") {
  const std::string head = "--- a/f\n+++ b/f\n";
  const std::string no_end = "\\ No newline at end of file\n";
  CHECK(patched("f", "a\nb\n", head + "@@ -1 +1 @@\n-a\n+c\n" + no_end) == "c\nb\n");
  CHECK(patched("f", "a", head + "@@ -1 +1 @@\n-a\n+b\n@@ -1,0 +2 @@\n+c\n") == "b\nc\n");
  CHECK(patched("f", "a", head + "@@ -1,0 +2 @@\n+b\n@@ -1,0 +3 @@\n+c\n") == "a\nb\nc\n");
  CHECK(patched("f", "a\r\nb", head + "@@ -2 +2,2 @@\n b\n+c\n") == "a\r\nb\r\nc\r\n");
}

TEST_CASE("a diff is refused if what is tried might not be what is printed", "[confirm]") {
  const TempFolder repo;
  repo.write("f", "a\n-- f\n");
  const auto refused = [&](const std::string& diff) {
    return refusal(ErrorKind::invalid_input, [&] { parse_diff(repo_root(repo.path()), diff); });
  };
  CHECK_THAT(refused("--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n"), contains("not all of its lines"));
  CHECK_THAT(refused("--- f\n+++ f\n@@ -1 +1 @@\n-a\n+++ f\n+b\n--- f\n"), contains("more than one way"));
  CHECK_THAT(refused("--- /dev/null\n+++ \"b/n\\000w\"\n@@ -0,0 +1 @@\n+a\n"), contains("repo's own files"));
}

TEST_CASE("a diff reads and changes only the repo's own files", "[confirm]") {
  const TempFolder folder;
  const auto secret = folder.write("secret", "a\n");
  folder.write("repo/.git/config", "a\n");
  std::filesystem::create_symlink(secret, folder.path() / "repo/link");
  for (const std::string& name :
       std::vector<std::string>{"../secret", secret.string(), "link", ".git/config"}) {
    const std::string message = refusal(ErrorKind::invalid_input, [&] {
      parse_diff(repo_root(folder.path() / "repo"),
                 fmt::format("--- {0}\n+++ {0}\n@@ -1 +1 @@\n-a\n+b\n", name));
    });
    CHECK(text::contains(message, "isn't one of the repo's own files"));
  }
}

TEST_CASE("a diff over the limit is refused", "[confirm]") {
  const std::string diff(audit::max_patch_size.bytes + 1, '\n');
  CHECK(text::contains(refusal(ErrorKind::invalid_input, [&] { parse_diff(".", diff); }), "limit of 4 MiB"));
}

TEST_CASE("patches merge unless they change the same lines", "[confirm]") {
  const auto change = [](const std::vector<Edit>& edits) {
    return Changes{{"f", {.old = {"a\n", "b\n"}, .edits = edits}}};
  };
  Changes all = change({{0, 0, {"import\n"}}, {0, 1, {"A\n"}}});
  CHECK(merge(all, change({{0, 0, {"import\n"}}, {1, 1, {"B\n"}}})));
  CHECK(!merge(all, change({{1, 1, {"other\n"}}})));
  CHECK(all.at("f").patched() == "import\nA\nB\n");
}

}  // namespace husk::test
