#include "files/out_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/format.h>
#include <husk/error.hpp>

#include <cerrno>
#include <cstdio>
#include <random>

#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::run {

using process::Descriptor;

constexpr int folder_flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;

OutFolder::OutFolder(const std::filesystem::path& path, bool overwrite) : overwrite_(overwrite) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (!error) root_ = Descriptor(open(path.c_str(), folder_flags));
  if (!root_ || faccessat(root_.get(), ".", W_OK, 0) != 0) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("can't write to {}: {}; give --out a folder that you can write to",
                            text::quote(path.string()), error ? error.message() : process::last_error()));
  }
}

std::optional<SkipReason> OutFolder::begin(std::string_view name) {
  auto parts = text::split(name, "/");
  final_name_ = parts.back();
  parts.pop_back();
  parent_ = Descriptor(openat(root_.get(), ".", folder_flags));
  for (const std::string_view part : parts) {
    const std::string folder(part);
    if (mkdirat(parent_.get(), folder.c_str(), 0777) != 0 && errno != EEXIST) return fail();
    Descriptor next(openat(parent_.get(), folder.c_str(), folder_flags | O_NOFOLLOW));
    if (!next) return fail();
    parent_ = std::move(next);
  }
  // A replacement is renamed into place: the old file stays whole until then, and its links aren't written
  // through.
  written_name_ = overwrite_ ? fmt::format(".husk-{:08x}", std::random_device()()) : final_name_;
  Descriptor made(
      openat(parent_.get(), written_name_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!made) return fail();
  unfinished_ = true;
  file_ = process::above_stdio(std::move(made));
  if (!file_) return fail();
  return std::nullopt;
}

std::optional<SkipReason> OutFolder::write(std::string_view data) {
  if (!process::write_all(file_.get(), data)) return fail();
  return std::nullopt;
}

std::optional<SkipReason> OutFolder::commit() {
  // A network filesystem may report a full disk only here.
  if (!file_.close()) return fail();
  if (overwrite_ && renameat(parent_.get(), written_name_.c_str(), parent_.get(), final_name_.c_str()) != 0)
    return fail();
  unfinished_ = false;
  return std::nullopt;
}

void OutFolder::abandon() noexcept {
  if (std::exchange(unfinished_, false)) unlinkat(parent_.get(), written_name_.c_str(), 0);
  file_.close();
}

SkipReason OutFolder::fail() {
  const bool in_the_way = errno == EEXIST || errno == ENOTDIR || errno == ELOOP || errno == EISDIR;
  abandon();
  return in_the_way ? SkipReason::exists : SkipReason::write_failed;
}

}  // namespace husk::run
