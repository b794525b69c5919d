#include "session/changes.hpp"

#include "files/names.hpp"
#include "files/skip_list.hpp"
#include "session/file_calls.hpp"

namespace husk::session {
namespace {

constexpr std::string_view scratch = "/tmp/";
constexpr std::string_view work = "work/";

std::optional<SkipReason> reason_to_skip(std::string_view name, Listed::Kind kind) {
  switch (kind) {
    case Listed::Kind::link: return SkipReason::link;
    case Listed::Kind::other: return SkipReason::not_regular;
    case Listed::Kind::too_deep: return SkipReason::too_deep;
    case Listed::Kind::unreadable: return SkipReason::unreadable;
    default: return files::reason_not_to_return(name);
  }
}

/// It isn't listed, and that isn't because a folder above it can't be read.
bool is_gone(const Listing& listing, std::string_view path) {
  if (listing.entries.contains(path)) return false;
  for (std::size_t slash = path.find('/'); slash != std::string_view::npos;
       slash = path.find('/', slash + 1)) {
    const auto above = listing.entries.find(path.substr(0, slash));
    if (above != listing.entries.end() && above->second.kind == Listed::Kind::unreadable) return false;
  }
  return true;
}

}  // namespace

Changes::Wish::Wish(const CellOptions& its_options, Size tmp_size)
    : options(its_options), bytes_left(options.max_files_size.value_or(tmp_size).bytes) {
  if (options.out_dir) folder.emplace(*options.out_dir, options.overwrite);
}

void Changes::note_written(std::string_view path, const Listed& file) {
  if (path.starts_with(scratch)) known_.entries[std::string(path.substr(scratch.size()))] = file;
}

void Changes::collect(Conversation& conversation, Wish& wish, CellResult& result) {
  auto [listing, done] = conversation.receive_listing();
  if (done.number("listed") == 0) return;
  const Listing before = std::exchange(known_, std::move(listing));
  std::vector<std::pair<std::string_view, Size>> changed;
  files::SkipList skipped;
  for (const auto& [path, now] : known_.entries) {
    const auto old = before.entries.find(path);
    if (now.kind == Listed::Kind::folder || (old != before.entries.end() && old->second == now)) continue;
    const std::string_view name = std::string_view(path).substr(std::min(work.size(), path.size()));
    if (path + "/" == work) {
      skipped.add(".", reason_to_skip(".", now.kind).value_or(SkipReason::not_regular));
    } else if (!path.starts_with(work)) {
      if (now.kind == Listed::Kind::file) skipped.add(std::string(scratch) + path, SkipReason::elsewhere);
    } else if (const auto reason = reason_to_skip(name, now.kind)) {
      skipped.add(name, *reason);
    } else {
      changed.emplace_back(name, Size(now.size));
    }
  }
  // Shallow ones first, so that a crowded folder doesn't use up the caps.
  std::ranges::stable_sort(changed, {}, [](const auto& one) { return std::ranges::count(one.first, '/'); });
  for (const auto& [name, size] : changed) {
    OutputFile file{.path = std::string(name), .size = size};
    const bool too_many = std::ssize(result.files) >= wish.options.max_files;
    if (const auto reason = too_many ? SkipReason::too_many : fetch(conversation, wish, file)) {
      skipped.add(name, *reason);
    } else {
      result.files.push_back(std::move(file));
    }
  }
  if (known_.cut_off) skipped.add(".", SkipReason::too_many);
  skipped.move_into(result);
  for (const auto& [path, old] : before.entries) {
    if (known_.cut_off || std::ssize(result.removed_files) >= wish.options.max_files) break;
    if (old.kind == Listed::Kind::file && path.starts_with(work) && is_gone(known_, path) &&
        !files::reason_not_to_return(path.substr(work.size())))
      result.removed_files.push_back(path.substr(work.size()));
  }
}

std::optional<SkipReason> Changes::fetch(Conversation& conversation, Wish& wish, OutputFile& file) {
  if (!wish.folder && !wish.options.collect_files) return std::nullopt;
  if (file.size.bytes > wish.bytes_left) return SkipReason::too_large;
  std::optional<SkipReason> refused;
  if (wish.folder) refused = wish.folder->begin(file.path, written_.take(*wish.folder, file.path, file.path));
  if (refused) return refused;
  file.size = {};
  try {
    read_file(conversation, std::string(scratch).append(work) + file.path, Size(wish.bytes_left),
              [&](std::string_view piece) {
                file.size.bytes += piece.size();
                if (wish.folder && !refused) refused = wish.folder->write(piece);
                if (wish.options.collect_files) file.content += piece;
              });
  } catch (const FileError& error) {
    if (wish.folder) wish.folder->abandon();
    refused = error.code() == std::errc::file_too_large ? SkipReason::too_large : SkipReason::unreadable;
  }
  wish.bytes_left -= file.size.bytes;
  if (wish.folder && !refused) refused = wish.folder->commit();
  if (wish.folder && !refused) written_.add(*wish.folder, file.path, file.path);
  return refused;
}

}  // namespace husk::session
