#pragma once

#include <husk/options.hpp>

#include <mutex>

#include "files/out_folder.hpp"
#include "mcp/call.hpp"

namespace husk::mcp {

/// Puts what calls make into the operator's folder. A name that is taken gets a number, so that nothing of
/// the user's or of another call's is lost. Safe among threads.
class OutFiles {
 public:
  /// Does nothing without an out_dir. Throws invalid_input if that can't be used.
  explicit OutFiles(const Options& options);

  /// A new version of one of the session's `own` files takes the same place.
  void save(Ran& ran, files::OwnFiles& own);

 private:
  /// Changes `name` to the one that the file got. Without `own`, it replaces nothing.
  std::optional<SkipReason> write(std::string& name, std::string_view content, files::OwnFiles* own);

  std::filesystem::path path_;
  bool overwrite_;
  std::mutex mutex_;
  std::optional<files::OutFolder> folder_;
};

}  // namespace husk::mcp
