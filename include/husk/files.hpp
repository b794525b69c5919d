#pragma once

#include <husk/units.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#pragma GCC visibility push(default)
namespace husk {

/// Something to put in the script's working directory.
struct InputFile {
  /// A file with this content. `name` may have folders in it, as in "data/in.csv".
  static InputFile from_memory(std::string name, std::string content) {
    return {.name = std::move(name), .content = std::move(content)};
  }

  /// A copy of a file or folder, under its own name unless given another. "." unpacks a folder in place.
  static InputFile from_path(std::filesystem::path path, std::string name = {}) {
    return {.name = std::move(name), .path = std::move(path)};
  }

  std::string name{};
  std::string content{};
  std::optional<std::filesystem::path> path{};
};

/// A regular file that the script made or changed.
struct OutputFile {
  std::string path{};  ///< Relative, valid UTF-8, and free of ".." and control characters.
  Size size{};
  std::string content{};  ///< Empty if the file went to Options::out_dir.
};

enum class SkipReason {
  not_requested,    ///< Out: neither collect_files nor out_dir was set.
  link,             ///< Out: a symbolic link. In: one that leads out of its folder, nowhere, or in a circle.
  not_regular,      ///< A FIFO, a socket or a device.
  bad_name,         ///< Out: control characters or invalid UTF-8.
  too_deep,         ///< Out: over 32 levels or 1,024 bytes of path.
  too_many,         ///< Out: past max_files.
  too_large,        ///< Out: past max_files_size.
  exists,           ///< Out: something of that name is in out_dir already.
  write_failed,     ///< Out: out_dir didn't take it.
  out_of_time,      ///< Out: the run was cut off. This file and any after it were lost.
  version_control,  ///< .git and its kin.
  environment,      ///< In: a virtual environment.
  secrets,          ///< In: a .env file, a private key, or another well-known credential.
  elsewhere,        ///< Out: it was left outside the working directory. Its path is absolute.
  unreadable,       ///< Out of a session: its permissions keep husk out, or it went while it was being read.
};

/// The enumerator's name, as JSON has it.
std::string_view to_string(SkipReason reason);

/// Why `path`, which is beneath `folder`, stays behind when that folder is sent: version_control, environment
/// or secrets. It may read the start of the file. A link is judged by its own name, so ask of its target too.
std::optional<SkipReason> reason_to_leave_out(const std::filesystem::path& path,
                                              const std::filesystem::path& folder);

struct SkippedFile {
  std::string path{};  ///< For showing only: bytes that aren't printable are escaped.
  SkipReason reason = SkipReason::not_requested;
};

}  // namespace husk
#pragma GCC visibility pop
