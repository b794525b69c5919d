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
  /// Where a session's files have gone. A new version of one takes the same place.
  using Own = std::map<std::string, std::string>;

  /// Does nothing without an out_dir. Throws invalid_input if that can't be used.
  explicit OutFiles(const Options& options);

  void save(Ran& ran, Own& own);

 private:
  /// Changes `name` to the one that the file got.
  std::optional<SkipReason> write(std::string& name, bool replace, std::string_view content);

  std::filesystem::path path_;
  bool overwrite_;
  std::mutex mutex_;
  std::optional<files::OutFolder> folder_;
};

}  // namespace husk::mcp
