// The files of a batch. Every failure is an invalid_input that names the file.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <streambuf>

#include "process/descriptor.hpp"

namespace husk::batch {

class File {
 public:
  /// `flags` are those of open(). `role` is for messages, such as "the results file".
  File(const std::filesystem::path& path, int flags, std::string_view role);

  /// A file with no name, which goes when it is closed or the process dies.
  static File temporary();

  [[nodiscard]] int fd() const { return descriptor_.get(); }
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Up to `size` bytes, and fewer only at the end of the file.
  [[nodiscard]] std::string read_at(std::uint64_t offset, std::size_t size) const;
  void write(std::string_view bytes) const;
  void copy_from(const File& source, std::uint64_t begin = 0,
                 std::uint64_t end = std::numeric_limits<std::uint64_t>::max()) const;

  /// Throws "can't ACTION NAME", with errno's text.
  [[noreturn]] void fail(std::string_view action) const;

 private:
  File() = default;

  std::string name_;
  process::Descriptor descriptor_;
};

/// Lets a stream write to a file in pieces. Give the stream exceptions(badbit) to get the file's errors.
class FileBuffer : public std::streambuf {
 public:
  explicit FileBuffer(const File& file) : file_(file) {
    setp(buffer_.data(), buffer_.data() + buffer_.size());
  }

 private:
  int sync() override;
  int_type overflow(int_type next) override;

  const File& file_;
  std::array<char, 16384> buffer_{};
};

struct Line {
  std::string text{};  ///< Without its newline or a BOM.
  std::size_t number = 0;
  std::uint64_t begin = 0;  ///< Offsets in the file. The end is past the newline.
  std::uint64_t end = 0;
  bool whole = false;     ///< It has its newline.
  bool too_long = false;  ///< The text was cut.
};

/// Reads the lines that aren't blank. Several can read one file at once.
class LineReader {
 public:
  /// Gives some of the bytes from an offset on, and none at the end. The offsets come in order.
  using Read = std::function<std::string(std::uint64_t offset)>;

  LineReader(Read read, std::size_t longest) : read_(std::move(read)), longest_(longest) {}
  explicit LineReader(const File& file, std::size_t longest = std::string::npos);

  std::optional<Line> next();

 private:
  Line read_line();

  Read read_;
  std::size_t longest_;
  std::string buffer_;
  std::size_t used_ = 0;
  std::uint64_t offset_ = 0;
  std::size_t number_ = 0;
};

}  // namespace husk::batch
