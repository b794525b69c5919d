#include "batch/results_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <ostream>

#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::batch {
namespace {

namespace fs = std::filesystem;

File open_locked(const fs::path& path, int flags) {
  std::error_code absent;
  if (const auto status = fs::status(path, absent); fs::exists(status)) {
    const std::string what = "the results file " + text::quote(path.string());
    if (!fs::is_regular_file(status))
      throw Error(ErrorKind::invalid_input,
                  what + " isn't a regular file; name one, or leave out " + term("results"));
    if ((flags & O_EXCL) != 0)
      throw Error(ErrorKind::invalid_input,
                  what + " exists; add " + term("resume") + " to go on with it, or remove it");
  }
  File file(path, O_RDWR | O_CREAT | O_APPEND | flags, "the results file");
  // Other errors come from filesystems that have no locks, as on some clusters.
  if (flock(file.fd(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error(ErrorKind::invalid_input,
                "another batch is writing " + file.name() + "; wait for it, or give each shard its own file");
  }
  return file;
}

/// Other people's files that the reading of the earlier results wouldn't notice.
fs::path checked_for_resuming(const fs::path& path) {
  std::error_code absent;
  if (text::lower(path.extension().string()) == ".py" && fs::file_size(path, absent) == 0) {
    throw Error(ErrorKind::invalid_input, term("results") + " names the script " +
                                              text::quote(path.string()) + "; give it a file of its own");
  }
  const fs::path rewritten = ResultsFile::rewritten_path(path);
  if (!fs::is_regular_file(rewritten, absent)) return path;
  const File left(rewritten, O_RDONLY, "the file");
  const std::string head = left.read_at(0, 64);
  if (!starts_as_record(std::string_view(head).substr(0, head.find_last_not_of('\0') + 1))) {
    throw Error(ErrorKind::invalid_input, term("resume") + " may overwrite " + left.name() +
                                              ", which isn't a results file; move it away");
  }
  return path;
}

}  // namespace

fs::path ResultsFile::rewritten_path(const fs::path& path) {
  std::error_code unreadable;
  return fs::weakly_canonical(fs::absolute(path, unreadable), unreadable) += ".resuming";
}

ResultsFile::ResultsFile(const fs::path& path, bool resume)
    : path_(path), file_(resume ? open_locked(checked_for_resuming(path), 0) : open_locked(path, O_EXCL)) {}

void ResultsFile::begin(std::uint64_t kept_end, bool has_gaps) {
  kept_end_ = kept_end;
  if (ftruncate(file_.fd(), static_cast<off_t>(kept_end)) != 0) file_.fail("write");
  if (!has_gaps) return;
  path_ = fs::canonical(path_);
  rewritten_path_ = rewritten_path(path_);
  rewritten_ = open_locked(rewritten_path_, O_TRUNC | O_NOFOLLOW);
  struct stat status{};
  if (fstat(file_.fd(), &status) == 0) fchmod(rewritten_->fd(), status.st_mode & 0777U);
}

void ResultsFile::keep(const StoredRecord& earlier) {
  if (rewritten_path_.empty()) return;
  rewritten_->copy_from(file_, earlier.begin, earlier.end);
  carried_ = earlier.end;
  if (carried_ == kept_end_) replace_earlier();
}

void ResultsFile::add(const JobResult& job, const std::optional<StoredRecord>& earlier) {
  FileBuffer buffer(rewritten_ ? *rewritten_ : file_);
  std::ostream stream(&buffer);
  stream.exceptions(std::ios::badbit);
  write_json(stream, job);
  stream.put('\n').flush();
  if (earlier) carried_ = earlier->end;
}

void ResultsFile::finish() {
  if (rewritten_path_.empty()) return;
  rewritten_->copy_from(file_, carried_, kept_end_);
  replace_earlier();
}

void ResultsFile::replace_earlier() {
  if (fsync(rewritten_->fd()) != 0) rewritten_->fail("write");
  if (std::rename(rewritten_path_.c_str(), path_.c_str()) != 0) file_.fail("replace");
  rewritten_path_.clear();
}

}  // namespace husk::batch
