// The Python files beneath the paths that are scanned.
#pragma once

#include <husk/audit/scan.hpp>

#include <functional>
#include <memory>

#include "audit/scan/module.hpp"

namespace husk::audit {

struct Source {
  std::string path{};  ///< Absolute.
  std::string shown{};
  std::string bytes{};
  std::string decoded{};  ///< Once parsed: as UTF-8 with plain newlines, if `bytes` isn't that.
  std::unique_ptr<Module> module{};
  std::string refusal{};  ///< Why it couldn't be parsed.
  bool needed = false;    ///< A question came to it, or its words can't be seen.

  [[nodiscard]] bool pending() const { return !module && refusal.empty(); }
};

struct Sources {
  std::filesystem::path root{};
  std::vector<std::string> folders{};  ///< Each named folder, and that of each named file.
  std::vector<Source> files{};
  std::vector<SkippedSource> skipped{};
};

using OnRead = std::function<void(const Source&)>;

/// Reads the files. Throws invalid_input for a path that isn't there.
Sources read_sources(const std::vector<std::filesystem::path>& paths, const ScanOptions& options,
                     const OnRead& on_read);

/// At most so many bytes from the start of UTF-8 text, with no character cut in two.
std::string_view head_of(std::string_view text, std::size_t most);

}  // namespace husk::audit
