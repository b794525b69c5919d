#pragma once

#include "files/out_folder.hpp"
#include "session/conversation.hpp"

namespace husk::session {

/// Says which of a session's files a cell has changed, and fetches them under the rules for returned files.
class Changes {
 public:
  /// What a cell wants of its files. Throws invalid_input if the out_dir can't be used.
  struct Wish {
    Wish(const CellOptions& its_options, Size tmp_size);

    const CellOptions& options;
    std::uint64_t bytes_left;
    std::optional<files::OutFolder> folder;
  };

  /// Takes the listing that starts a container's session.
  void begin(Conversation& conversation) { known_ = conversation.receive_listing().first; }

  /// The caller's own file is no cell's change.
  void note_written(std::string_view path, const Listed& file);

  /// Takes the listing that follows a cell's end.
  void collect(Conversation& conversation, Wish& wish, CellResult& result);

 private:
  std::optional<SkipReason> fetch(Conversation& conversation, Wish& wish, OutputFile& file);

  Listing known_;  ///< Of /tmp.
  files::OwnFiles written_;
};

}  // namespace husk::session
