#include "batch/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fmt/format.h>
#include <husk/error.hpp>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "text/printable.hpp"

namespace husk::batch {
namespace {

constexpr std::size_t piece = 65536;

}  // namespace

File::File(const std::filesystem::path& path, int flags, std::string_view role)
    : name_(fmt::format("{} {}", role, text::quote(path.string()))),
      descriptor_(open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0666)) {
  if (!descriptor_) fail("open");
}

File File::temporary() {
  std::error_code unusable;
  const auto folder = std::filesystem::temp_directory_path(unusable);
  std::string path = ((unusable ? "/tmp" : folder) / "husk-batch-XXXXXX").string();
  File file;
  file.name_ = "a temporary file (TMPDIR names its folder)";
  file.descriptor_ = process::Descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (!file.descriptor_) file.fail("make");
  unlink(path.c_str());
  return file;
}

std::string File::read_at(std::uint64_t offset, std::size_t size) const {
  std::string bytes(size, '\0');
  std::size_t filled = 0;
  while (filled < size) {
    const ssize_t count = pread(fd(), &bytes[filled], size - filled, static_cast<off_t>(offset + filled));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail("read");
    if (count > 0) filled += static_cast<std::size_t>(count);
  }
  bytes.resize(filled);
  return bytes;
}

void File::write(std::string_view bytes) const {
  if (!process::write_all(fd(), bytes)) fail("write");
}

void File::copy_from(const File& source, std::uint64_t begin, std::uint64_t end) const {
  while (begin < end) {
    const std::string bytes = source.read_at(begin, std::min<std::uint64_t>(piece, end - begin));
    if (bytes.empty()) return;
    write(bytes);
    begin += bytes.size();
  }
}

void File::fail(std::string_view action) const {
  throw Error(ErrorKind::invalid_input, fmt::format("can't {} {}: {}", action, name_, process::last_error()));
}

int FileBuffer::sync() {
  file_.write({pbase(), pptr()});
  setp(pbase(), epptr());
  return 0;
}

FileBuffer::int_type FileBuffer::overflow(int_type next) {
  sync();
  return next == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(next));
}

LineReader::LineReader(const File& file, std::size_t longest)
    : LineReader([&file](std::uint64_t offset) { return file.read_at(offset, piece); }, longest) {}

Line LineReader::read_line() {
  Line line{.number = ++number_, .begin = offset_};
  while (!line.whole) {
    if (used_ == buffer_.size()) {
      buffer_ = read_(offset_);
      used_ = 0;
      if (buffer_.empty()) break;
    }
    const std::size_t newline = buffer_.find('\n', used_);
    line.whole = newline != std::string::npos;
    const std::size_t size = std::min(newline, buffer_.size()) - used_;
    line.too_long = line.too_long || size > longest_ - line.text.size();
    if (!line.too_long) line.text.append(buffer_, used_, size);
    const std::size_t taken = size + (line.whole ? 1 : 0);
    used_ += taken;
    offset_ += taken;
  }
  line.end = offset_;
  return line;
}

std::optional<Line> LineReader::next() {
  while (true) {
    Line line = read_line();
    if (line.begin == line.end) return std::nullopt;
    // On any line, since files that were joined have one at each seam.
    if (line.text.starts_with("\xef\xbb\xbf")) line.text.erase(0, 3);
    if (line.too_long || line.text.find_first_not_of(" \t\r") != std::string::npos) return line;
  }
}

}  // namespace husk::batch
