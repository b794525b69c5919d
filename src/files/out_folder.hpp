#pragma once

#include <husk/files.hpp>

#include "process/descriptor.hpp"

namespace husk::files {

/// Writes files beneath one folder, one at a time, never through a link and never as programs. A file gets
/// its name only when it is whole. Until then it has none, or where the system can't do that, a hidden one.
class OutFolder {
 public:
  /// Makes the folder if needed. Throws invalid_input if it can't be written to.
  OutFolder(const std::filesystem::path& path, bool overwrite);
  OutFolder(const OutFolder&) = delete;
  OutFolder& operator=(const OutFolder&) = delete;
  ~OutFolder() { abandon(); }

  /// Each returns why the file can't be kept, if so, and has then removed what it wrote.
  /// `name` must be one that stays_beneath(). With `replace` it is overwritten, whatever holds for others.
  std::optional<SkipReason> begin(std::string_view name, bool replace = false);
  std::optional<SkipReason> write(std::string_view data);
  std::optional<SkipReason> commit();

  /// Removes a file that was begun and not committed.
  void abandon() noexcept;

 private:
  /// Each is false, with errno set, on a failure.
  bool open_hidden();
  bool give_hidden_name();

  SkipReason fail();

  process::Descriptor root_;
  bool overwrite_;
  bool replace_ = false;
  process::Descriptor parent_;
  process::Descriptor file_;
  bool can_link_ = true;
  std::string final_name_;
  std::string hidden_name_;  ///< Empty while the file has no name, and once it has its own.
};

}  // namespace husk::files
