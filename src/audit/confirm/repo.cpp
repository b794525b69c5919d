#include "audit/confirm/repo.hpp"

#include <fmt/format.h>

#include <utility>

#include "audit/line_hashes.hpp"
#include "audit/paths.hpp"
#include "process/whole_file.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::audit::confirming {
namespace {

namespace fs = std::filesystem;

/// Scanners write paths from wherever they were run: in the repo, above it, on Windows or another machine.
std::vector<fs::path> candidates(const fs::path& root, std::string given) {
  std::error_code ignored;
  if (!fs::exists(root / given, ignored)) std::ranges::replace(given, '\\', '/');
  std::vector<fs::path> found{root / given, fs::absolute(given, ignored)};
  if (fs::path(given).is_absolute() && fs::exists(given, ignored)) return found;
  const std::string own = "/" + root.filename().string() + "/";
  given.insert(0, "/");
  for (std::size_t at = 0; (at = given.find(own, at)) != std::string::npos; ++at)
    found.push_back(root / given.substr(at + own.size()));
  return found;
}

/// What stays the same in every encoding and indentation.
std::string without_spacing(std::string_view code) {
  std::string kept(code);
  std::erase_if(kept, [](char byte) { return byte <= ' ' || byte > '~'; });
  return kept;
}

/// As Python counts them, where a lone carriage return ends one too.
std::vector<std::string> python_lines(std::string_view source) {
  if (source.starts_with("\xef\xbb\xbf")) source.remove_prefix(3);
  std::vector<std::string> lines;
  while (!source.empty()) {
    source.remove_prefix(lines.emplace_back(source.substr(0, source.find_first_of("\r\n"))).size());
    source.remove_prefix(source.starts_with("\r\n") ? 2 : std::min<std::size_t>(source.size(), 1));
  }
  return lines;
}

}  // namespace

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    lines.emplace_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

fs::path repo_root(const fs::path& repo) {
  std::error_code error;
  fs::path root = fs::canonical(repo, error);
  if (error || !fs::is_directory(root, error)) {
    throw Error(ErrorKind::invalid_input, text::quote(repo.string()) + " isn't a folder: give " +
                                              term("repo") + " the checkout's top folder");
  }
  return root;
}

Size measure(const fs::path& root) {
  constexpr std::uint64_t page = 4096;
  Size room;
  std::error_code error;
  for (fs::recursive_directory_iterator at(root, fs::directory_options::skip_permission_denied, error);
       !error && at != fs::recursive_directory_iterator(); at.increment(error)) {
    std::error_code ignored;
    if (at->is_directory(ignored) && reason_to_leave_out(at->path(), at->path().parent_path()))
      at.disable_recursion_pending();
    room.bytes += page + (at->is_regular_file(ignored) ? at->file_size(ignored) : 0);
    if (room > max_repo_size) {
      throw Error(ErrorKind::invalid_input,
                  fmt::format("a copy of {} would be over the limit of {}: give {} a fresh clone, or the "
                              "folder that has the Python",
                              text::quote(root.string()), to_string(max_repo_size), term("repo")));
    }
  }
  return room;
}

Locator::File Locator::read(const std::string& path) const {
  if (path.empty() || text::contains(path, std::string(1, '\0')))
    return {path, Obstacle{"missing_file", "the finding names no file"}};
  std::error_code error;
  for (const fs::path& candidate : candidates(root_, path)) {
    const fs::path real = fs::canonical(candidate, error);
    if (error || !is_within(real, root_) || !fs::is_regular_file(real, error)) continue;
    File file{real.lexically_relative(root_).string()};
    if (const auto reason = reason_to_leave_out(real, root_)) {
      return {file.path,
              Obstacle{"left_out", fmt::format("the file stays out of the sandbox ({}), so it wasn't read",
                                               to_string(*reason))}};
    }
    try {
      const std::string bytes = process::read_whole(real, max_source_size, "the flagged file");
      file.lines = python_lines(bytes);
      file.hashes = line_hashes(bytes);
    } catch (const Error& refusal) {
      file.obstacle = Obstacle{"missing_file", refusal.what()};
    }
    return file;
  }
  if (is_within(fs::weakly_canonical(root_ / path, error), root_))
    return {path, Obstacle{"missing_file", "the repo has no such file"}};
  return {path, Obstacle{"outside_repo", "the path is outside the repo, so it wasn't read"}};
}

int Locator::function_above(const Location& location) {
  if (!files_.contains(location.path)) files_[location.path] = read(location.path);
  const std::vector<std::string>& lines = files_[location.path].lines;
  int line = std::min(location.line, static_cast<int>(lines.size()));
  for (; line > 0; --line) {
    const std::string_view code = text::trim(lines[static_cast<std::size_t>(line) - 1]);
    if (code.starts_with("def ") || code.starts_with("async def ")) break;
  }
  return line;
}

std::optional<Obstacle> Locator::locate(Location& location) {
  if (!files_.contains(location.path)) files_[location.path] = read(location.path);
  const File& file = files_[location.path];
  location.path = file.path;
  // The scanner's own copy of the line would be printed too.
  if (file.obstacle && file.obstacle->reason == "left_out") location.code.clear();
  if (file.obstacle) return file.obstacle;
  if (location.line < 1 || std::cmp_greater(location.line, file.lines.size()))
    return Obstacle{"stale_line", fmt::format("the file has no line {}", location.line)};
  const std::string& line = file.lines[static_cast<std::size_t>(location.line) - 1];
  location.line_hash = file.hashes.at(static_cast<std::size_t>(location.line) - 1);
  const std::string reported = std::exchange(location.code, text::trim(line).substr(0, 200));
  if (text::contains(without_spacing(line), without_spacing(reported))) return std::nullopt;
  return Obstacle{"stale_line", "the scanner saw " + text::quote(text::trim(reported)) + " on that line"};
}

}  // namespace husk::audit::confirming
