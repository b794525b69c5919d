// Finds the calls that execute SQL in Python source. Link husk::audit.
#pragma once

#include <husk/error.hpp>
#include <husk/options.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace husk::audit {

/// A larger file is skipped.
inline constexpr Size max_scanned_file_size = MiB(2);

/// How the SQL's text is put together. It says nothing of whether that can be exploited.
enum class Verdict {
  parameterized,  ///< Made of constants on every path.
  uncertain,
  concatenated,  ///< Something that isn't constant is spliced in on some path.
};

/// The enumerator's name, as JSON has it.
std::string_view to_string(Verdict verdict);

struct Location {
  std::string path{};  ///< Relative to ScanReport::root.
  int line = 0;
  std::string code{};       ///< That line, trimmed. It is the scanned code's text: don't trust it.
  std::string line_hash{};  ///< GitHub's fingerprint of that line, where it may become an alert.
};

struct Site {
  Location location{};     ///< The line with the called name.
  std::string call{};      ///< Such as "cursor.execute".
  std::string function{};  ///< Such as "Users.find". Empty at a module's top level.
  Verdict verdict = Verdict::uncertain;
  std::string reason{};
  std::optional<Location> source{};  ///< Where the value entered, or where the trail was lost.
  bool confident = true;  ///< False where only a name or the text suggests that the call takes SQL.
};

struct SkippedSource {
  std::string path{};
  std::string reason{};  ///< The cause and the remedy.
  bool could_matter =
      true;  ///< False where its words show no SQL, no sink and nothing that a site depends on.
};

struct ScanReport {
  std::filesystem::path root{};  ///< The scanned folder, or the deepest that holds all the paths.
  std::vector<Site> sites{};     ///< By path and line.
  std::vector<SkippedSource> skipped{};
  std::size_t files = 0;         ///< Python files that were read,
  std::size_t parsed_files = 0;  ///< and those that had to be parsed.
  std::size_t ignored_sites = 0;
  bool cancelled = false;  ///< If so, nothing else is filled in.
};

struct ScanOptions {
  /// Further sinks, as NAME[:POSITION][:KEYWORD]. The SQL is argument 0 unless they say otherwise.
  std::vector<std::string> sinks{};
  /// Shell patterns, each matched against the relative path and the name of every file and folder.
  std::vector<std::string> exclude{};
  /// The most containers that parse at once: one for each core, up to 8.
  std::optional<int> jobs{};
  /// The containers that parse, their limits, and the cancel token. The image's Python sets the grammar.
  Options sandbox{};
};

/// Scans files and folders. The source is parsed in the sandbox, and never imported or run. Throws Error.
ScanReport scan(const std::vector<std::filesystem::path>& paths, const ScanOptions& options = {});

/// What `husk scan` prints: by default, with --json and with --sarif.
std::string to_text(const ScanReport& report);
std::string to_json(const ScanReport& report);
std::string to_sarif(const ScanReport& report);

}  // namespace husk::audit
#pragma GCC visibility pop
