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

namespace husk::files {

using process::Descriptor;

namespace {

constexpr int folder_flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;

std::string new_hidden_name() {
  std::random_device random;
  return fmt::format(".husk-{:08x}{:08x}", random(), random());
}

/// A file with no name, which the system removes however husk ends. Empty where there is no such thing.
Descriptor open_unnamed([[maybe_unused]] int folder) {
#ifdef O_TMPFILE
  Descriptor made(openat(folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0666));
  if (made) return process::above_stdio(std::move(made));
#endif
  return {};
}

bool link_unnamed(int file, int folder, const std::string& name) {
  const std::string path = fmt::format("/proc/self/fd/{}", file);
  return linkat(AT_FDCWD, path.c_str(), folder, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

/// Sets errno to EEXIST if so.
bool is_taken(int folder, const std::string& name) {
  struct stat status{};
  if (fstatat(folder, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return false;
  errno = EEXIST;
  return true;
}

/// Filesystems differ in how they can rename without replacing, so each way is tried.
bool rename_unless_taken(int folder, const std::string& from, const std::string& to) {
#ifdef RENAME_NOREPLACE
  if (renameat2(folder, from.c_str(), folder, to.c_str(), RENAME_NOREPLACE) == 0) return true;
#elif defined(RENAME_EXCL)
  if (renameatx_np(folder, from.c_str(), folder, to.c_str(), RENAME_EXCL) == 0) return true;
#endif
  if (linkat(folder, from.c_str(), folder, to.c_str(), 0) == 0) {
    unlinkat(folder, from.c_str(), 0);
    return true;
  }
  return errno != EEXIST && !is_taken(folder, to) && renameat(folder, from.c_str(), folder, to.c_str()) == 0;
}

}  // namespace

OutFolder::OutFolder(const std::filesystem::path& path, bool overwrite) : overwrite_(overwrite) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (!error) root_ = Descriptor(open(path.c_str(), folder_flags));
  if (!root_ || faccessat(root_.get(), ".", W_OK, 0) != 0) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("can't write to {}: {}; give {} a folder that you can write to",
                            text::quote(path.string()), error ? error.message() : process::last_error(),
                            term("out_dir")));
  }
}

std::optional<SkipReason> OutFolder::begin(std::string_view name, bool replace) {
  replace_ = replace || overwrite_;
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
  if (!replace_ && is_taken(parent_.get(), final_name_)) return fail();
  if (can_link_) file_ = open_unnamed(parent_.get());
  if (!file_ && !open_hidden()) return fail();
  return std::nullopt;
}

bool OutFolder::open_hidden() {
  const std::string name = new_hidden_name();
  Descriptor made(openat(parent_.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!made) return false;
  hidden_name_ = name;
  file_ = process::above_stdio(std::move(made));
  return static_cast<bool>(file_);
}

bool OutFolder::give_hidden_name() {
  const std::string name = new_hidden_name();
  if (link_unnamed(file_.get(), parent_.get(), name)) {
    hidden_name_ = name;
    return true;
  }
  // There are no hard links here, or no /proc.
  can_link_ = false;
  const Descriptor unnamed = std::move(file_);
  if (!open_hidden()) return false;
  std::string piece(std::size_t{1} << 16U, '\0');
  for (off_t offset = 0;;) {
    const ssize_t count = pread(unnamed.get(), piece.data(), piece.size(), offset);
    if (count <= 0) return count == 0;
    if (!process::write_all(file_.get(), {piece.data(), static_cast<std::size_t>(count)})) return false;
    offset += count;
  }
}

std::optional<SkipReason> OutFolder::write(std::string_view data) {
  if (!process::write_all(file_.get(), data)) return fail();
  return std::nullopt;
}

std::optional<SkipReason> OutFolder::commit() {
  const int folder = parent_.get();
  // A filesystem may report a full disk only at a close, and closing a copy keeps an unnamed file alive.
  if (!Descriptor(fcntl(file_.get(), F_DUPFD_CLOEXEC, 3)).close()) return fail();
  if (hidden_name_.empty() && link_unnamed(file_.get(), folder, final_name_)) {
    file_.close();
    return std::nullopt;
  }
  if ((hidden_name_.empty() && !give_hidden_name()) || !file_.close()) return fail();
  // A replacement is renamed into place: the old file stays whole until then, and its links aren't written
  // through.
  const bool named = replace_ ? renameat(folder, hidden_name_.c_str(), folder, final_name_.c_str()) == 0
                              : rename_unless_taken(folder, hidden_name_, final_name_);
  if (!named) return fail();
  hidden_name_.clear();
  return std::nullopt;
}

std::string OutFolder::stamp_of(const std::string& name) const {
  struct stat status{};
  if (fstatat(root_.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return {};
#ifdef __APPLE__
  const timespec& changed = status.st_mtimespec;
#else
  const timespec& changed = status.st_mtim;
#endif
  return fmt::format("{} {} {} {}.{} ", status.st_dev, status.st_ino, status.st_size, changed.tv_sec,
                     changed.tv_nsec);
}

void OutFolder::abandon() noexcept {
  if (!hidden_name_.empty()) unlinkat(parent_.get(), hidden_name_.c_str(), 0);
  hidden_name_.clear();
  file_.close();
}

SkipReason OutFolder::fail() {
  const bool in_the_way = errno == EEXIST || errno == ENOTDIR || errno == ELOOP || errno == EISDIR;
  abandon();
  return in_the_way ? SkipReason::exists : SkipReason::write_failed;
}

}  // namespace husk::files
