// What a script tried. docs/observe.md says what can and can't be seen.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace husk {

enum class Category { network, fs_write, fs_read, process_spawn, privilege, opaque_escape_hatch };

enum class Source {
  kernel,  ///< Seen from outside the script's processes, which can neither forge nor silence it.
  python,  ///< Told by an audit hook inside the interpreter, and so only advisory.
};

/// The enumerators' names, as JSON has them.
std::string_view to_string(Category category);
std::string_view to_string(Source source);

/// Reads names separated by commas, or "all". Throws Error.
std::set<Category> parse_categories(std::string_view names);

/// One kind of attempt. Its texts are printable, and cut to a bounded length.
struct Event {
  Category category = Category::network;
  std::string action{};
  std::string target{};
  std::optional<bool> blocked{};  ///< From what the sandbox enforces. Empty where that isn't known.
  Source source = Source::kernel;
  std::uint64_t count = 1;
  std::vector<std::string> argv{};  ///< For process_spawn.

  // From the audit hook, and so advisory whatever the source.
  std::optional<int> line{};  ///< The script's line, the first time.
  std::string url{};
};

struct Report {
  /// Among the reasons where Options::watch_files was false.
  static constexpr std::string_view files_not_watched =
      "files weren't watched, so fs_read, fs_write and privilege may lack events";

  std::vector<Event> events{};         ///< In the order in which they first happened.
  std::vector<std::string> reasons{};  ///< Why events may be missing.

  [[nodiscard]] bool complete() const { return reasons.empty(); }

  /// For a gate: whether these categories have no event, and can't be missing one.
  [[nodiscard]] bool clear_of(const std::set<Category>& categories) const;
};

}  // namespace husk
#pragma GCC visibility pop
