#include "text/junit_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/format.h>
#include <husk/error.hpp>

#include <tuple>

#include "text/junit.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::text {
namespace {

namespace fs = std::filesystem;

/// Stdout or stderr, if the path names it. That may be a log in a regular file, which is only added to.
std::optional<int> standard_stream(const fs::path& path) {
  if (path == "/dev/stdout" || path == "/dev/fd/1") return STDOUT_FILENO;
  if (path == "/dev/stderr" || path == "/dev/fd/2") return STDERR_FILENO;
  return std::nullopt;
}

bool starts_as_junit(std::string_view xml) {
  if (xml.starts_with("\xef\xbb\xbf")) xml.remove_prefix(3);
  for (xml = trim(xml); xml.starts_with("<?") || xml.starts_with("<!--");) {
    const std::string_view closer = xml.starts_with("<?") ? "?>" : "-->";
    const std::size_t end = xml.find(closer);
    if (end == std::string_view::npos) return false;
    xml = trim(xml.substr(end + closer.size()));
  }
  return xml.starts_with("<testsuite");
}

}  // namespace

void JunitFile::check(const fs::path& path) {
  std::error_code absent;
  if (standard_stream(path) || !fs::is_regular_file(path, absent)) return;
  // An empty script is still someone's submission.
  if (fs::file_size(path, absent) == 0 && lower(path.extension().string()) != ".py") return;
  const process::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (std::string head; file && process::read_some(file.get(), head, 4096) && starts_as_junit(head)) return;
  throw Error(ErrorKind::invalid_input,
              fmt::format("{} would overwrite {}, which isn't a JUnit report; give it a file of its own, "
                          "such as report.xml",
                          term("junit"), quote(path.string())));
}

JunitFile::JunitFile(const fs::path& path, std::string suite) : path_(path), suite_(std::move(suite)) {
  check(path);
  const auto stream = standard_stream(path);
  file_ = process::Descriptor(stream ? fcntl(*stream, F_DUPFD_CLOEXEC, 3)
                                     : open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666));
  struct stat status{};
  if (!file_ || fstat(file_.get(), &status) != 0) throw Error(ErrorKind::invalid_input, failure());
  rewritable_ = !stream && S_ISREG(status.st_mode);
  if (rewritable_ && !replace_with_error(suite_ + " didn't reach its end"))
    throw Error(ErrorKind::invalid_input, failure());
}

void JunitFile::write(const std::function<std::string()>& next_piece) const {
  if (replace(next_piece)) return;
  const std::string message = failure();
  if (rewritable_) std::ignore = replace_with_error(message);
  throw Error(ErrorKind::invalid_input, message);
}

// The file is written over and only then cut, so on a full disk it keeps the room that it has.
bool JunitFile::replace(const std::function<std::string()>& next_piece) const {
  if (rewritable_ && lseek(file_.get(), 0, SEEK_SET) != 0) return false;
  off_t size = 0;
  for (std::string piece; !(piece = next_piece()).empty(); size += static_cast<off_t>(piece.size())) {
    if (!process::write_all(file_.get(), piece)) return false;
  }
  return !rewritable_ || ftruncate(file_.get(), size) == 0;
}

bool JunitFile::replace_with_error(std::string_view message) const {
  std::string xml = junit_head(suite_, 1, 0, 1) +
                    junit_case(suite_, {"(no report)", JunitCase::Status::error, message}) +
                    std::string(junit_tail);
  return replace([&] { return std::exchange(xml, ""); });
}

std::string JunitFile::failure() const {
  const std::string cause = process::last_error();
  return fmt::format("can't write the JUnit report {}: {}", quote(path_.string()), cause);
}

}  // namespace husk::text
