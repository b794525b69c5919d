// Unified diffs: read as people and models write them, and written as `git apply` takes them.
#pragma once

#include "audit/confirm/repo.hpp"

namespace husk::audit::confirming {

/// Replaces `count` lines from the index `first`.
struct Edit {
  std::size_t first = 0;
  std::size_t count = 0;
  std::vector<std::string> lines{};

  auto operator<=>(const Edit&) const = default;
};

struct FileChange {
  std::vector<std::string> old{};
  std::vector<Edit> edits{};  ///< In order, and apart.
  bool created = false;
  bool removed = false;

  [[nodiscard]] std::string patched() const;
};

/// By path in the repo.
using Changes = std::map<std::string, FileChange>;

/// Hunks are placed by their content, so their numbers may be off, and text around the diff is passed over.
/// Throws invalid_input if there is no diff, or it doesn't apply.
Changes parse_diff(const std::filesystem::path& root, std::string_view diff);

std::string to_diff(const Changes& changes);

/// False, with nothing added, if both change the same lines in different ways.
bool merge(Changes& into, const Changes& more);

}  // namespace husk::audit::confirming
