#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "process/descriptor.hpp"

namespace husk::text {

/// Where a JUnit report goes. A regular file holds a whole report from the start: until the real one is
/// written, that has one error, so neither an old report nor a run that was killed can pass for green.
/// Every failure is an invalid_input that names the file.
class JunitFile {
 public:
  /// Throws if the path has a file that is something other than a JUnit report.
  static void check(const std::filesystem::path& path);

  JunitFile(const std::filesystem::path& path, std::string suite);

  /// Writes what `next_piece` gives, until that is empty. If it doesn't fit, a short report says so.
  void write(const std::function<std::string()>& next_piece) const;

 private:
  [[nodiscard]] bool replace(const std::function<std::string()>& next_piece) const;
  [[nodiscard]] bool replace_with_error(std::string_view message) const;
  [[nodiscard]] std::string failure() const;

  std::filesystem::path path_;
  std::string suite_;
  process::Descriptor file_;
  bool rewritable_ = false;
};

}  // namespace husk::text
