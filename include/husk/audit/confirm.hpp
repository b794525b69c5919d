// Settles scanners' findings by running the flagged code in the sandbox. Link husk::audit.
#pragma once

#include <husk/audit/scan.hpp>

#include <functional>
#include <map>

#pragma GCC visibility push(default)
namespace husk::audit {

/// Anything larger is refused.
inline constexpr Size max_repo_size = GiB(1);
inline constexpr Size max_findings_size = MiB(256);
inline constexpr Size max_patch_size = MiB(4);

enum class Weakness {
  sql_injection,
  command_injection,
  path_traversal,
  code_injection,
  deserialization,
  other
};

enum class Conclusion {
  confirmed,       ///< A probe changed the SQL, added a command or code, named a class, or left the folder.
  not_reproduced,  ///< The flagged call ran, and no probe did. That is no proof of safety.
  uncertain,
};

enum class PatchStatus {
  validated,  ///< No probe got through, the controls behaved as before, and the patch is in scope.
  failed,
  needs_review,
};

/// The enumerator's name, as JSON has it.
std::string_view to_string(Weakness weakness);
std::string_view to_string(Conclusion conclusion);
std::string_view to_string(PatchStatus status);

/// What a scanner reported.
struct Suspect {
  /// The path is relative to the repo or to the working directory, or absolute. With `code`, a line that no
  /// longer has it is stale.
  Location location{};
  Weakness weakness = Weakness::other;
  std::string rule{};
  int last_line = 0;  ///< Where the scanner's match ends, if it says.
};

/// Reads Semgrep's or Bandit's JSON, SARIF, or the JSON of `husk scan` or `husk confirm`. Throws
/// invalid_input. `skipped` gets the Python files that the scanner says it couldn't read.
std::vector<Suspect> parse_findings(std::string_view json, std::vector<SkippedSource>* skipped = nullptr);
std::vector<Suspect> read_findings(const std::filesystem::path& file,
                                   std::vector<SkippedSource>* skipped = nullptr);

struct Frame {
  std::string path{};
  int line = 0;
  std::string function{};

  bool operator==(const Frame&) const = default;
};

/// What was seen. All of it is the repo's text: don't trust it.
struct Evidence {
  std::string entry{};                          ///< The function or script that was called.
  std::map<std::string, std::string> inputs{};  ///< The control's, by slot, such as "form:name".
  std::string input{};                          ///< The slot that decided the verdict,
  std::string probe{};                          ///< and what was put in it.
  std::vector<Frame> chain{};                   ///< The repo's frames at the sink, outermost first.
  std::string sink{};                           ///< Such as "sqlite3 execute".
  std::string control{};                        ///< What reached the sink with benign inputs,
  std::string reached{};                        ///< and with the probe.
  std::vector<std::string> notes{};             ///< What was made up to get there: rows, tables, stand-ins.
};

struct Patch {
  PatchStatus status = PatchStatus::needs_review;
  std::string reason{};
  std::string diff{};  ///< For `git apply` in the repo. Empty if there is no patch, or it doesn't apply.
};

struct SettledFinding {
  Suspect suspect{};  ///< With its path relative to the repo, and the line's code, where those were found.
  Conclusion verdict = Conclusion::uncertain;
  std::string reason{};     ///< One word, such as "bound" or "import_error".
  std::string message{};    ///< The same as a sentence.
  std::string next_step{};  ///< For an uncertain one.
  Evidence evidence{};
  std::optional<Patch> patch{};  ///< For a confirmed one, with ConfirmOptions::fix.
  Seconds duration{};            ///< Of the verdict, without the patch.
};

struct ConfirmReport {
  std::vector<SettledFinding> findings{};  ///< In the order given.
  std::vector<SkippedSource> skipped{};    ///< Files that the scan couldn't read, if there was one.
  bool cancelled = false;                  ///< If so, nothing else is filled in.
};

struct ConfirmOptions {
  /// Without them, the repo is scanned, and the sites that aren't `parameterized` are taken.
  std::optional<std::vector<Suspect>> findings{};
  /// Python that runs in the sandbox before the flagged code is imported, to supply state.
  std::optional<std::filesystem::path> setup{};

  bool fix = false;
  /// Gives a unified diff for a confirmed finding, in place of husk's rules. An Error that it throws fails
  /// that patch. It is called from several threads at once.
  std::function<std::string(const SettledFinding&)> propose_patch{};

  /// The most findings that run at once: one for each core, up to 8.
  std::optional<int> jobs{};
  /// Called from one thread at a time.
  std::function<void(std::size_t done, std::size_t total)> on_progress{};
  /// The image, which needs the repo's dependencies, the variables, the cancel token, and the limits of each
  /// container. Memory and /tmp are sized to the repo unless they are set.
  Options sandbox{.timeout = std::chrono::seconds(40)};
};

/// None of the repo's code runs on the host, and the repo isn't changed. What is wrong with one finding makes
/// that one `uncertain`. Throws Error.
ConfirmReport confirm(const std::filesystem::path& repo, const ConfirmOptions& options = {});

/// What `husk confirm` prints: by default, and with --json, --sarif and --markdown.
std::string to_text(const ConfirmReport& report);
std::string to_json(const ConfirmReport& report);
std::string to_sarif(const ConfirmReport& report);
std::string to_markdown(const ConfirmReport& report);

/// One element of the JSON's "findings".
std::string to_json(const SettledFinding& finding);

struct CombinedPatch {
  std::string diff{};
  std::vector<Location> left_out{};  ///< Findings whose patch changes the same lines as an earlier one.
};

/// The validated patches as one diff. Each was validated alone.
CombinedPatch combine_patches(const std::filesystem::path& repo, const ConfirmReport& report);

}  // namespace husk::audit
#pragma GCC visibility pop
