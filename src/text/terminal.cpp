#include "text/terminal.hpp"

#include <algorithm>
#include <utility>

#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::text {
namespace {

constexpr std::string_view introducer = "\x1b[";
constexpr std::size_t longest_sequence = 64;

bool is_continuation(char c) {
  return (static_cast<unsigned char>(c) & 0xc0U) == 0x80;
}

bool may_grow_into_character(std::string_view rest) {
  return rest.size() < 4 && static_cast<unsigned char>(rest[0]) >= 0xc2 &&
         std::ranges::all_of(rest.substr(1), is_continuation);
}

}  // namespace

std::string TerminalFilter::feed(std::string_view bytes) {
  pending_ += bytes;
  std::string shown;
  std::string_view rest = pending_;
  while (!rest.empty() && rest != "\x1b") {
    if (rest.starts_with(introducer)) {
      const std::string_view start = rest.substr(0, longest_sequence);
      const std::size_t end = start.find_first_not_of("0123456789;:", introducer.size());
      if (end == std::string_view::npos && start.size() < longest_sequence) break;
      // Colours pass. "Erase in line", which progress bars use, is dropped. Others are shown as text.
      if (end != std::string_view::npos && contains("mK", rest.substr(end, 1))) {
        if (colours_ && rest[end] == 'm') {
          shown += rest.substr(0, end + 1);
          coloured_ = true;
        }
        rest.remove_prefix(end + 1);
        continue;
      }
    }
    const std::size_t length = character_length(rest);
    if (length == 0 && may_grow_into_character(rest)) break;
    const std::string_view character = rest.substr(0, std::max<std::size_t>(length, 1));
    const bool plain = length > 0 && (!is_control(character) || contains("\n\t\r\b", character));
    shown += plain ? std::string(character) : printable(character);
    rest.remove_prefix(character.size());
  }
  pending_.erase(0, pending_.size() - rest.size());
  return shown;
}

std::string TerminalFilter::finish() {
  return printable(std::exchange(pending_, {})) + (std::exchange(coloured_, false) ? "\x1b[0m" : "");
}

}  // namespace husk::text
