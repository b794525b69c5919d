#include "audit/confirm/repo.hpp"

#include <fmt/format.h>

#include <array>
#include <fstream>

#include "audit/paths.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::audit::confirming {
namespace {

namespace fs = std::filesystem;

/// Scanners write paths from wherever they were run: in the repo, above it, or on Windows.
std::vector<fs::path> candidates(const fs::path& root, std::string given) {
  std::error_code ignored;
  if (!fs::exists(root / given, ignored)) std::ranges::replace(given, '\\', '/');
  const fs::path path = given;
  std::vector<fs::path> found{root / path, fs::absolute(path, ignored)};
  if (const std::size_t own = ("/" + given).find("/" + root.filename().string() + "/");
      path.is_relative() && own != std::string::npos) {
    found.push_back(root.parent_path() / given.substr(own));
  }
  return found;
}

/// What stays the same in every encoding and indentation.
std::string essence(std::string_view code) {
  std::string kept(code);
  std::erase_if(kept, [](char byte) { return byte <= ' ' || byte > '~'; });
  return kept;
}

/// As Python counts lines, where a lone carriage return ends one too.
std::optional<std::string_view> line_at(std::string_view source, int number) {
  for (; number > 1 && !source.empty(); --number) {
    const std::size_t end = std::min(source.find_first_of("\r\n"), source.size() - 1);
    source.remove_prefix(end + (source.substr(end).starts_with("\r\n") ? 2 : 1));
  }
  if (source.empty() || number < 1) return std::nullopt;
  if (source.starts_with("\xef\xbb\xbf")) source.remove_prefix(3);
  return source.substr(0, source.find_first_of("\r\n"));
}

std::optional<Wall> check_line(const fs::path& file, Location& location) try {
  const std::string source = read_whole(file, max_source_size, "the flagged file");
  const auto line = line_at(source, location.line);
  if (!line) return Wall{"stale_line", fmt::format("the file has no line {}", location.line)};
  const std::string reported = std::exchange(location.code, text::trim(*line).substr(0, 200));
  if (text::contains(essence(*line), essence(reported))) return std::nullopt;
  return Wall{"stale_line", "the scanner saw " + text::quote(text::trim(reported)) + " on that line"};
} catch (const Error& error) {
  return Wall{"missing_file", error.what()};
}

}  // namespace

std::string read_whole(const fs::path& file, Size limit, std::string_view role) {
  const std::string name = fmt::format("{} {}", role, text::quote(file.string()));
  std::ifstream stream(file, std::ios::binary);
  return read_whole(stream, limit, name);
}

std::string read_whole(std::istream& stream, Size limit, std::string_view name) {
  const auto refusal = [&](const std::string& why) {
    return Error(ErrorKind::invalid_input, fmt::format("can't read {}: {}", name, why));
  };
  std::string bytes;
  for (std::array<char, 65536> piece{}; stream.read(piece.data(), piece.size()).gcount() > 0;) {
    bytes.append(piece.data(), static_cast<std::size_t>(stream.gcount()));
    if (bytes.size() > limit.bytes) throw refusal("it is over the limit of " + to_string(limit));
  }
  if (!stream.eof()) throw refusal(std::generic_category().message(errno));
  return bytes;
}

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
    throw Error(ErrorKind::invalid_input,
                text::quote(repo.string()) + " isn't a folder: give --repo the checkout's top folder");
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
    if (at->is_directory(ignored) && is_left_out(at->path())) at.disable_recursion_pending();
    room.bytes += page + (at->is_regular_file(ignored) ? at->file_size(ignored) : 0);
    if (room > max_repo_size) {
      throw Error(ErrorKind::invalid_input,
                  fmt::format("a copy of {} would be over the limit of {}: give --repo a fresh clone, or the "
                              "folder that has the Python",
                              text::quote(root.string()), to_string(max_repo_size)));
    }
  }
  return room;
}

std::optional<Wall> locate(const fs::path& root, Location& location) {
  if (location.path.empty() || text::contains(location.path, std::string(1, '\0')))
    return Wall{"missing_file", "the finding names no file"};
  for (const fs::path& candidate : candidates(root, location.path)) {
    std::error_code error;
    const fs::path real = fs::canonical(candidate, error);
    if (error || !is_within(real, root) || !fs::is_regular_file(real, error)) continue;
    location.path = real.lexically_relative(root).string();
    return check_line(real, location);
  }
  std::error_code ignored;
  if (is_within(fs::weakly_canonical(root / location.path, ignored), root))
    return Wall{"missing_file", "the repo has no such file"};
  return Wall{"outside_repo", "the path is outside the repo, so it wasn't read"};
}

}  // namespace husk::audit::confirming
