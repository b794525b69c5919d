#pragma once

#include <husk/files.hpp>

#include <set>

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

  /// Differs for another file at that place, and once that file has been changed. Empty if there is none.
  [[nodiscard]] std::string stamp_of(const std::string& name) const;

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

/// The files that one session has put into folders, and that a new version may replace as long as nobody else
/// has touched them. `name` is the file's in the session, and `place` the one that it has in the folder.
class OwnFiles {
 public:
  void add(const OutFolder& folder, const std::string& place, const std::string& name) {
    stamps_.insert(stamp(folder, place, name));
  }

  /// Whether it is the session's own. It then no longer is.
  bool take(const OutFolder& folder, const std::string& place, const std::string& name) {
    return stamps_.erase(stamp(folder, place, name)) > 0;
  }

 private:
  static std::size_t stamp(const OutFolder& folder, const std::string& place, const std::string& name) {
    return std::hash<std::string>()(folder.stamp_of(place) + name);
  }

  std::set<std::size_t> stamps_;
};

}  // namespace husk::files
