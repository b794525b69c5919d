// The checkout whose findings are settled. It is only read.
#pragma once

#include <husk/audit/confirm.hpp>

namespace husk::audit::confirming {

/// Why a finding is uncertain. uncertain() knows each reason.
struct Obstacle {
  std::string reason;
  std::string message;
};

/// Lines with their ends. Only a newline ends one.
std::vector<std::string> lines_of(std::string_view text);

/// Throws invalid_input unless it is a folder.
std::filesystem::path repo_root(const std::filesystem::path& repo);

/// The room that a copy takes in /tmp. Throws invalid_input past max_repo_size.
Size measure(const std::filesystem::path& root);

/// Finds places in the repo, and reads each file once for all of them.
class Locator {
 public:
  explicit Locator(std::filesystem::path root) : root_(std::move(root)) {}

  /// Makes the path relative to the repo, and fills in the line's code, or says why it can't.
  std::optional<Obstacle> locate(Location& location);

  /// The last line that starts a function, up to a place that locate() found. 0 if there is none.
  int function_above(const Location& location);

 private:
  struct File {
    std::string path{};
    std::optional<Obstacle> obstacle{};
    std::vector<std::string> lines{};
    std::vector<std::string> hashes{};
  };

  [[nodiscard]] File read(const std::string& path) const;

  std::filesystem::path root_;
  std::map<std::string, File> files_;  ///< By the path as given.
};

}  // namespace husk::audit::confirming
