// The input is a list of choices, which become a small repo and a diff for it. The reader only reads, and the
// files that it must not read are in the check's own folder.
#include <array>

#include "audit/confirm/diff.hpp"
#include "fuzz/properties.hpp"
#include "support/temp_folder.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::fuzz {
namespace {

using namespace audit::confirming;

constexpr std::string_view secret = "The secret, which is longer than any line that is chosen\n";

/// Few enough that a hunk often matches, and such as can be taken for a diff's own.
std::string choose_line(Choices& choices) {
  return choices.word({"a", "b", "a", "b", "c", "", "- ", "-- a/f", "++ b/f", "2", "@@"}) +
         choices.among({"\n", "\n", "\n", "\n", "\n", "\r\n"});
}

std::string choose_name(Choices& choices) {
  return choices.word(
      {"f", "f", "f", "d/f", "new", "d", "../outside", "link", ".env", ".git/config", "f/x", "n w"});
}

std::string choose_header(Choices& choices) {
  const std::string name = choose_name(choices);
  switch (choices.below(8)) {
    case 0: return "--- /dev/null\n+++ b/" + name + "\n";
    case 1: return "--- a/" + name + "\n+++ /dev/null\n";
    case 2: return "--- \"a/" + name + "\"\n+++ \"b/" + name + "\"\n";
    case 3: return "--- old/" + name + "\n+++ " + choose_name(choices) + "\n";
    default: return "--- a/" + name + "\n+++ b/" + name + "\n";
  }
}

std::string choose_diff(Choices& choices) {
  std::string diff = choose_header(choices) + "@@\n";
  while (!choices.rest().empty()) {
    switch (choices.below(16)) {
      case 0: diff += choose_header(choices); [[fallthrough]];
      case 1: diff += "@@ -" + std::to_string(choices.below(16)) + " +1 @@\n"; break;
      case 2: diff += "\\ No newline at end of file\n"; break;
      case 3: diff += choices.bytes(choices.below(24)); break;
      default: diff += choices.among({"+", "+", "-", " "}); diff += choose_line(choices);
    }
  }
  return diff;
}

/// Made once, since making folders would take most of the time.
class Repo {
 public:
  Repo() {
    for (const char* name : {"outside", "repo/.env", "repo/.git/config"}) folder_.write(name, secret);
    folder_.write("repo/d/f", "a\nb\n");
    std::filesystem::create_symlink("../outside", folder_.path() / "repo/link");
  }

  /// Its root, where the file `f` now has this content.
  [[nodiscard]] std::filesystem::path with(std::string_view content) const {
    std::filesystem::remove(folder_.path() / "repo/f");
    return repo_root(folder_.write("repo/f", content).parent_path());
  }

 private:
  test::TempFolder folder_;
};

void check_edits(const FileChange& file) {
  std::size_t end = 0;
  std::size_t lines = file.old.size();
  for (const Edit& edit : file.edits) {
    require(edit.first >= end, "edits are in order and apart");
    end = edit.first + edit.count;
    lines += edit.lines.size() - edit.count;
  }
  require(end <= file.old.size(), "edits are within the file");
  require(lines_of(file.patched()).size() == lines, "no two lines are joined");
  require(!file.removed || lines == 0, "a file that is removed loses all its lines");
  require(std::ranges::count(file.old, secret) == 0, "only the repo's own files are read");
}

}  // namespace

std::size_t diffs(std::string_view input) {
  Choices choices(input);
  std::string content;
  for (std::size_t lines = choices.below(12); lines > 0; --lines) content += choose_line(choices);
  if (choices.below(4) == 1 && !content.empty()) content.pop_back();
  static const Repo repo;
  const auto root = repo.with(content);

  Changes changes;
  try {
    changes = parse_diff(root, choose_diff(choices));
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::invalid_input, "a refusal is invalid_input");
    require(text::printable(error.what()) == error.what(), "a refusal is printable");
    return 0;
  }
  // `confirm --diff` reads the validated patches again, to combine them.
  const Changes again = parse_diff(root, to_diff(changes));
  require(again.size() == changes.size(), "the written diff changes the same files");
  for (const auto& [path, file] : changes) {
    check_edits(file);
    require(!path.starts_with('/') && !text::contains("/" + path + "/", "/../") &&
                path.find('\0') == std::string::npos,
            "a path is in the repo");
    require(again.contains(path) && again.at(path).patched() == file.patched(),
            "the written diff does the same");
  }
  return changes.size();
}

}  // namespace husk::fuzz
