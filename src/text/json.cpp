#include "text/json.hpp"

#include <nlohmann/json.hpp>

#include <ostream>

namespace husk::text {

std::string json_string(std::string_view bytes) {
  // ASCII only, so that C1 controls and direction overrides can't act on a terminal that shows the JSON.
  return nlohmann::json(bytes).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

void write_json_string(std::ostream& stream, std::string_view bytes) {
  constexpr std::size_t piece = 65536;
  stream << '"';
  while (!bytes.empty()) {
    // A piece ends between characters, which have at most three continuation bytes.
    std::size_t end = std::min(piece, bytes.size());
    while (end < std::min(piece + 3, bytes.size()) &&
           (static_cast<unsigned char>(bytes[end]) & 0xc0U) == 0x80)
      ++end;
    const std::string quoted = json_string(bytes.substr(0, end));
    stream << std::string_view(quoted).substr(1, quoted.size() - 2);
    bytes.remove_prefix(end);
  }
  stream << '"';
}

}  // namespace husk::text
