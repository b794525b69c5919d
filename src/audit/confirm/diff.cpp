#include "audit/confirm/diff.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

namespace husk::audit::confirming {
namespace {

constexpr std::size_t context = 3;

std::string header_name(char side, const std::string& path) {
  std::string name;
  for (const char byte : path) {
    const bool plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
    name += plain ? std::string(1, byte) : fmt::format("\\{:03o}", static_cast<unsigned char>(byte));
  }
  if (name != path) return fmt::format("\"{}/{}\"", side, name);
  return fmt::format("{}/{}{}", side, name, name.find(' ') == std::string::npos ? "" : "\t");
}

/// `shift` is how many lines the earlier hunks added, modulo the type's range.
std::string to_hunk(const FileChange& file, std::span<const Edit> edits, std::size_t& shift) {
  std::string body;
  std::size_t old_count = 0;
  std::size_t new_count = 0;
  const auto add = [&](char sign, const std::string& line) {
    body += sign + line + (line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
    old_count += sign != '+' ? 1 : 0;
    new_count += sign != '-' ? 1 : 0;
  };
  const std::size_t first = edits.front().first - std::min(edits.front().first, context);
  std::size_t at = first;
  for (const Edit& edit : edits) {
    for (; at < edit.first + edit.count; ++at) add(at < edit.first ? ' ' : '-', file.old[at]);
    for (const std::string& line : edit.lines) add('+', line);
  }
  for (const std::size_t last = std::min(at + context, file.old.size()); at < last; ++at)
    add(' ', file.old[at]);
  std::string hunk = fmt::format("@@ -{},{} +{},{} @@\n{}", first + (old_count > 0 ? 1 : 0), old_count,
                                 first + shift + (new_count > 0 ? 1 : 0), new_count, body);
  shift += new_count - old_count;
  return hunk;
}

}  // namespace

std::string FileChange::patched() const {
  std::string text;
  std::size_t at = 0;
  for (const Edit& edit : edits) {
    for (; at < edit.first; ++at) text += old[at];
    text += fmt::format("{}", fmt::join(edit.lines, ""));
    at += edit.count;
  }
  for (; at < old.size(); ++at) text += old[at];
  return text;
}

std::string to_diff(const Changes& changes) {
  std::string diff;
  // With no "diff --git" line, git reads the paths from the working directory, also in a checkout's
  // subfolder.
  for (const auto& [path, file] : changes) {
    diff += fmt::format("--- {}\n+++ {}\n", file.created ? "/dev/null" : header_name('a', path),
                        file.removed ? "/dev/null" : header_name('b', path));
    std::size_t shift = 0;
    for (std::span<const Edit> rest = file.edits; !rest.empty();) {
      std::size_t count = 1;
      while (count < rest.size() &&
             rest[count].first <= rest[count - 1].first + rest[count - 1].count + 2 * context)
        ++count;
      diff += to_hunk(file, rest.first(count), shift);
      rest = rest.subspan(count);
    }
  }
  return diff;
}

bool merge(Changes& into, const Changes& more) {
  Changes merged;
  for (const auto& [path, file] : more) {
    std::vector<Edit>& edits = (merged[path] = file).edits;
    if (into.contains(path)) edits.insert(edits.end(), into[path].edits.begin(), into[path].edits.end());
    std::ranges::sort(edits);
    edits.erase(std::unique(edits.begin(), edits.end()), edits.end());
    const auto overlap = [](const Edit& one, const Edit& next) { return one.first + one.count > next.first; };
    if (std::ranges::adjacent_find(edits, overlap) != edits.end() || (file.created && edits.size() > 1))
      return false;
  }
  for (auto& [path, file] : merged) into[path] = std::move(file);
  return true;
}

}  // namespace husk::audit::confirming
