#include "process/whole_file.hpp"

#include <fmt/format.h>
#include <husk/error.hpp>

#include <array>
#include <fstream>

#include "text/printable.hpp"

namespace husk::process {

std::string read_whole(const std::filesystem::path& file, Size limit, std::string_view role) {
  const std::string name = fmt::format("{} {}", role, text::quote(file.string()));
  std::ifstream stream(file, std::ios::binary);
  return read_whole(stream, limit, name);
}

std::string read_whole(std::istream& stream, Size limit, std::string_view name) {
  const auto refusal = [&](const std::string& why) {
    return Error(ErrorKind::invalid_input, fmt::format("can't read {}: {}", name, why));
  };
  std::string bytes;
  for (std::array<char, 65536> piece{}; stream.read(piece.data(), piece.size()).gcount() > 0;) {
    bytes.append(piece.data(), static_cast<std::size_t>(stream.gcount()));
    if (bytes.size() > limit.bytes) throw refusal("it is over the limit of " + to_string(limit));
  }
  if (!stream.eof()) throw refusal(std::generic_category().message(errno));
  return bytes;
}

}  // namespace husk::process
