// Reading, writing and listing through the supervisor. Each throws FileError.
#pragma once

#include "session/conversation.hpp"

namespace husk::session {

/// A caller's path as the container has it: absolute, and with no "." or "..".
std::string in_container(std::string_view path);

/// Gives the file's bytes to `use` as they come.
void read_file(Conversation& conversation, const std::string& path, Size limit,
               const std::function<void(std::string_view)>& use);

/// Returns the file as a listing would have it.
Listed write_file(Conversation& conversation, const std::string& path, std::string_view content);

std::vector<FileEntry> list_files(Conversation& conversation, const std::string& folder);

}  // namespace husk::session
