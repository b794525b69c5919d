// From a diff's text to edits of the repo's files.
#include <fmt/format.h>

#include <span>
#include <utility>

#include "audit/confirm/diff.hpp"
#include "audit/paths.hpp"
#include "process/whole_file.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::audit::confirming {
namespace {

namespace fs = std::filesystem;
using Lines = std::span<const std::string>;

[[noreturn]] void refuse(const std::string& why) {
  throw Error(ErrorKind::invalid_input, why);
}

std::string_view without_end(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

/// The name in a "---" or "+++" line, which git quotes as C does if it is unusual.
std::string name_in(std::string_view header) {
  header = without_end(header).substr(4);
  if (!header.starts_with('"')) return std::string(header.substr(0, header.find('\t')));
  std::string name;
  for (std::size_t index = 1; index + 1 < header.size() && header[index] != '"'; ++index) {
    char byte = header[index];
    if (byte == '\\') {
      const auto octal = text::to_integer<unsigned char>(header.substr(++index, 3), 8);
      byte = octal                  ? static_cast<char>(*octal)
             : header[index] == 't' ? '\t'
             : header[index] == 'n' ? '\n'
                                    : header[index];
      if (octal) index += 2;
    }
    name += byte;
  }
  return name;
}

/// The name of a file in the repo, less the folders above the repo, as in a diff of two copies or of a whole
/// checkout.
std::optional<std::string> existing(const fs::path& root, std::string name) {
  std::error_code ignored;
  for (std::size_t slash = 0; slash != std::string::npos; name.erase(0, slash + 1)) {
    if (!is_within((root / name).lexically_normal(), root)) break;
    if (fs::is_regular_file(root / name, ignored)) return name;
    slash = name.find('/');
  }
  return std::nullopt;
}

std::string path_in_repo(const fs::path& root, const std::string& name) {
  std::error_code error;
  const fs::path path = (root / name).lexically_normal();
  const bool is_own = name.find('\0') == std::string::npos && is_within(path, root) && path != root &&
                      fs::weakly_canonical(path, error) == path;
  // A diff is printed with the lines around each change, so it can't be let near a credential.
  if (!is_own || fs::is_symlink(path, error) || reason_to_leave_out(path, root))
    refuse(fmt::format("it changes {}, which isn't one of the repo's own files", text::quote(name)));
  return path.lexically_relative(root).string();
}

bool starts_file(Lines lines) {
  return lines.size() > 1 && lines[0].starts_with("--- ") && lines[1].starts_with("+++ ");
}

/// Takes a hunk's lines, each with its sign. Its counts are often wrong, so it ends where its lines do.
std::vector<std::string> take_hunk(Lines& lines) {
  std::vector<std::string> hunk;
  std::size_t trailing_blanks = 0;
  for (; !lines.empty() && !starts_file(lines); lines = lines.subspan(1)) {
    const std::string_view line = without_end(lines[0]);
    const bool is_signature = line == "-- " && lines.size() > 1 && lines[1].find_first_of("0123456789") == 0;
    if (is_signature || (!line.empty() && line.find_first_of(" +-\\") != 0)) break;
    // Editors strip the space of an empty line of context.
    trailing_blanks = line.empty() ? trailing_blanks + 1 : 0;
    if (!line.starts_with('\\')) {
      hunk.push_back((line.empty() ? " " : std::string(line)) + "\n");
    } else if (!hunk.empty() && hunk.back().size() > 1) {
      hunk.back().pop_back();
    }
  }
  hunk.resize(hunk.size() - trailing_blanks);
  return hunk;
}

/// Where the hunk's old lines are, nearest to where it says.
std::optional<std::size_t> place(const FileChange& file, const std::vector<std::string>& hunk,
                                 std::size_t stated) {
  std::vector<std::string_view> wanted;
  for (const std::string_view line : hunk) {
    if (!line.starts_with('+')) wanted.push_back(without_end(line.substr(1)));
  }
  if (wanted.empty()) return std::min(stated, file.old.size());
  const auto distance = [&](std::size_t at) { return std::max(at + 1, stated) - std::min(at + 1, stated); };
  std::optional<std::size_t> best;
  for (std::size_t at = 0; at + wanted.size() <= file.old.size(); ++at) {
    if (best && distance(at) >= distance(*best)) break;
    if (std::ranges::equal(Lines(file.old).subspan(at, wanted.size()), wanted, {}, without_end)) best = at;
  }
  return best;
}

/// How a new line at `index` ends: as its neighbour does.
std::string_view end_for(const FileChange& file, std::size_t index) {
  for (index = std::min(index + 1, file.old.size()); index > 0; --index) {
    if (file.old[index - 1].ends_with('\n')) return file.old[index - 1].ends_with("\r\n") ? "\r\n" : "\n";
  }
  return "\n";
}

void add_hunk(FileChange& file, const std::string& path, std::string_view header,
              const std::vector<std::string>& hunk) {
  const auto numbers = text::split(header, "@ -+,\r\n");
  const auto at =
      place(file, hunk, text::to_integer<std::size_t>(numbers.empty() ? "" : numbers[0]).value_or(0));
  if (!at)
    refuse(fmt::format("{} doesn't have the lines of the hunk {}", text::quote(path),
                       text::quote(without_end(header))));
  std::size_t index = *at;
  bool editing = false;
  for (std::string line : hunk) {
    if (line[0] != ' ' && !editing) file.edits.push_back({.first = index});
    editing = line[0] != ' ';
    if (line[0] == '-') ++file.edits.back().count;
    if (line[0] != '+') {
      ++index;
      continue;
    }
    Edit& edit = file.edits.back();
    if (line.ends_with('\n')) line.replace(line.size() - 1, 1, end_for(file, edit.first));
    if (line.size() > 1) edit.lines.push_back(line.substr(1));
  }
}

FileChange& start_file(const fs::path& root, Lines lines, Changes& changes, std::string& path) {
  const std::string before = name_in(lines[0]);
  const std::string after = name_in(lines[1]);
  const bool created = before == "/dev/null";
  const bool removed = after == "/dev/null";
  const bool has_prefix = (created || before.starts_with("a/")) && (removed || after.starts_with("b/"));
  if (has_prefix && !created && !removed && before.substr(2) != after.substr(2))
    refuse("it renames a file, which husk can't try");
  const auto found = [&](const std::string& name) { return existing(root, name.substr(has_prefix ? 2 : 0)); };
  // `diff -u old.py new.py` names two files, of which one is the repo's.
  const std::string fallback = (created ? after : before).substr(has_prefix ? 2 : 0);
  path = path_in_repo(root, created ? fallback : found(after).value_or(found(before).value_or(fallback)));
  std::error_code ignored;
  if (created && fs::exists(root / path, ignored))
    refuse(fmt::format("it creates {}, which exists", text::quote(path)));
  if (!changes.contains(path)) {
    changes[path] = {
        .old = lines_of(created ? "" : process::read_whole(root / path, max_source_size, "the patched file")),
        .created = created,
        .removed = removed};
  }
  return changes[path];
}

/// Only the last line of the patched file may lack an end, or the next would be joined to it.
void end_lines(FileChange& file) {
  bool is_followed = false;
  std::size_t next = file.old.size();
  for (auto edit = file.edits.rbegin(); edit != file.edits.rend(); next = edit->first, ++edit) {
    const auto before = std::next(edit);
    const bool keeps_line_before =
        edit->first > (before == file.edits.rend() ? 0 : before->first + before->count);
    if (keeps_line_before && !file.old[edit->first - 1].ends_with('\n')) {
      edit->lines.insert(edit->lines.begin(), file.old.back());
      *edit = {edit->first - 1, 1, edit->lines};
    }
    is_followed |= edit->first + edit->count < next;
    for (auto line = edit->lines.rbegin(); line != edit->lines.rend(); ++line) {
      if (std::exchange(is_followed, true) && !line->ends_with('\n')) *line += end_for(file, edit->first);
    }
  }
}

void check_edits(const std::string& path, FileChange& file) {
  std::ranges::stable_sort(file.edits, {}, &Edit::first);
  const auto overlap = [](const Edit& one, const Edit& next) { return one.first + one.count > next.first; };
  if (std::ranges::adjacent_find(file.edits, overlap) != file.edits.end())
    refuse("its hunks for " + text::quote(path) + " overlap");
  std::erase_if(file.edits, [](const Edit& edit) { return edit.count == 0 && edit.lines.empty(); });
  end_lines(file);
  if (file.removed && !file.edits.empty() && !file.patched().empty())
    refuse("it removes " + text::quote(path) + ", but not all of its lines");
}

Changes read_changes(const fs::path& root, std::string_view diff) {
  if (diff.starts_with("\xef\xbb\xbf")) diff.remove_prefix(3);
  const std::vector<std::string> all = lines_of(diff);
  Changes changes;
  FileChange* file = nullptr;
  std::string path;
  for (Lines lines = all; !lines.empty();) {
    if (starts_file(lines)) file = &start_file(root, lines, changes, path);
    const std::string& line = lines[0];
    lines = lines.subspan(1);
    if (line.starts_with("rename from ") || line.starts_with("GIT binary patch"))
      refuse("it renames a file or changes a binary one, which husk can't try");
    if (file != nullptr && line.starts_with("@@")) add_hunk(*file, path, line, take_hunk(lines));
  }
  for (auto& [name, change] : changes) check_edits(name, change);
  std::erase_if(changes, [](const auto& change) { return change.second.edits.empty(); });
  if (changes.empty()) refuse("it isn't a unified diff in UTF-8, or changes nothing");
  return changes;
}

}  // namespace

Changes parse_diff(const fs::path& root, std::string_view diff) {
  if (diff.size() > max_patch_size.bytes) refuse("it is over the limit of " + to_string(max_patch_size));
  Changes changes = read_changes(root, diff);
  // A validated patch is kept as a diff and read again. Since hunks are placed by their content and end where
  // their lines do, an odd one could come back as another patch than was validated.
  const auto same = [](const auto& one, const auto& other) {
    return one.first == other.first && one.second.patched() == other.second.patched();
  };
  if (!std::ranges::equal(changes, read_changes(root, to_diff(changes)), same))
    refuse("its lines can be read in more than one way");
  return changes;
}

}  // namespace husk::audit::confirming
