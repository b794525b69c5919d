#include "image/input.hpp"

#include <fmt/format.h>
#include <husk/error.hpp>

#include <fstream>

#include "json/syntax.hpp"
#include "process/run.hpp"
#include "text/printable.hpp"

namespace husk::image {

Input input_from(const std::filesystem::path& file) {
  return [file, stream = std::make_shared<std::ifstream>(file, std::ios::binary)] {
    std::string piece(std::size_t{1} << 18U, '\0');
    stream->read(piece.data(), std::ssize(piece));
    if (stream->fail() && !stream->eof()) {
      throw Error(ErrorKind::image_unusable, "can't read " + text::quote(file.string()));
    }
    piece.resize(static_cast<std::size_t>(stream->gcount()));
    return piece;
  };
}

Input input_from_all(Paths files) {
  Input count = process::input_of(fmt::format("{}\n", files.size()));
  return [files = std::move(files), next = std::size_t{0}, content = std::move(count)]() mutable {
    if (std::string piece = content(); !piece.empty() || next == files.size()) return piece;
    const std::filesystem::path& file = files[next++];
    content = input_from(file);
    return fmt::format("{} {}\n", file_size(file), text::printable(file.filename().string()));
  };
}

Input input_line(const json::Value& value) {
  return process::input_of(json::to_text(value) + "\n");
}

}  // namespace husk::image
