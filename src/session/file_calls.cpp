#include "session/file_calls.hpp"

#include <fmt/format.h>

#include "files/names.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::session {
namespace {

struct Refusal {
  std::string_view name;  ///< Linux's, since the host's numbers may differ.
  std::errc code;
  std::string_view why;
};

constexpr auto refusals = std::to_array<Refusal>({
    {"ENOENT", std::errc::no_such_file_or_directory, "there is no such file or folder"},
    {"EISDIR", std::errc::is_a_directory, "it is a folder"},
    {"ENOTDIR", std::errc::not_a_directory, "a file is where a folder has to be"},
    {"EACCES", std::errc::permission_denied, "permission is denied"},
    {"EPERM", std::errc::permission_denied, "permission is denied"},
    {"ELOOP", std::errc::too_many_symbolic_link_levels,
     "it is, or leads through, a link; name the link's target"},
    {"EINVAL", std::errc::invalid_argument, "it isn't a regular file"},
    {"EFBIG", std::errc::file_too_large, "it is over the limit"},
    {"ENOSPC", std::errc::no_space_on_device, "there is no room for it; delete files, or raise "},
});

[[noreturn]] void refuse(std::errc code, std::string_view verb, std::string_view path, std::string_view why) {
  throw FileError(code, fmt::format("can't {} {} in the session: {}", verb, text::quote(path), why));
}

void check_reply(const wire::Fields& done, std::string_view verb, std::string_view path, Size limit = {}) {
  const auto name = done.find("error");
  if (!name) return;
  const auto* const known = std::ranges::find(refusals, *name, &Refusal::name);
  if (known == refusals.end()) refuse(std::errc::io_error, verb, path, text::quote(*name));
  const std::string more = *name == "ENOSPC"  ? term("tmp_size")
                           : *name == "EFBIG" ? " of " + to_string(limit)
                                              : "";
  refuse(known->code, verb, path, std::string(known->why) + more);
}

bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

FileEntry::Kind public_kind(Listed::Kind kind) {
  switch (kind) {
    case Listed::Kind::file: return FileEntry::Kind::file;
    case Listed::Kind::link: return FileEntry::Kind::link;
    case Listed::Kind::other: return FileEntry::Kind::other;
    default: return FileEntry::Kind::folder;
  }
}

}  // namespace

std::string in_container(std::string_view path) {
  std::string whole = (std::filesystem::path("/tmp/work") / path).lexically_normal().string();
  whole.erase(0, std::min(whole.find_first_not_of('/'), whole.size()) - 1);
  if (whole.size() > 1 && whole.ends_with('/')) whole.pop_back();
  if (path.empty() || path.find('\0') != std::string_view::npos)
    refuse(std::errc::invalid_argument, "use", path, "a path can't be empty, or hold a NUL");
  if (whole != "/" && (!files::stays_beneath(whole.substr(1)) || whole.size() > 4 * files::max_path))
    refuse(std::errc::filename_too_long, "use", path, "the path or a part of it is too long");
  // The supervisor may open more there than a cell may.
  if (is_within(whole, "/proc") || is_within(whole, "/sys"))
    refuse(std::errc::permission_denied, "use", path, "only cells and programs can reach /proc and /sys");
  return whole;
}

void read_file(Conversation& conversation, const std::string& path, Size limit,
               const std::function<void(std::string_view)>& use) {
  conversation.send(wire::Type::read, wire::Fields().add("path", path).add("limit", limit.bytes));
  check_reply(conversation.receive(wire::Type::data, limit.bytes, use), "read", path, limit);
}

Listed write_file(Conversation& conversation, const std::string& path, std::string_view content) {
  if (!is_within(path, "/tmp") && !is_within(path, "/dev/shm"))
    refuse(std::errc::read_only_file_system, "write", path, "only /tmp and /dev/shm can be written to");
  conversation.send(wire::Type::write, wire::Fields().add("path", path).add("size", content.size()));
  conversation.send_bytes(wire::Type::data, content);
  const wire::Fields done = conversation.receive(wire::Type::data, 0, {});
  check_reply(done, "write", path);
  return {Listed::Kind::file, content.size(), done.number("stamp")};
}

std::vector<FileEntry> list_files(Conversation& conversation, const std::string& folder) {
  conversation.send(wire::Type::list, wire::Fields().add("path", folder));
  const auto [listing, done] = conversation.receive_listing();
  check_reply(done, "list", folder);
  if (listing.cut_off)
    refuse(std::errc::value_too_large, "list", folder, "it holds too much; list a folder in it");
  std::vector<FileEntry> entries;
  entries.reserve(listing.entries.size());
  for (const auto& [path, listed] : listing.entries)
    entries.push_back({path, public_kind(listed.kind), Size(listed.size)});
  return entries;
}

}  // namespace husk::session
