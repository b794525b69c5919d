#include "session/shown.hpp"

#include "session/limits.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::session {
namespace {

constexpr std::string_view message_end = "\tend";
constexpr std::size_t longest_type = 255;

std::string unescaped(std::string_view field) {
  std::string text;
  text.reserve(field.size());
  for (std::size_t at = field.find('\\'); at != std::string_view::npos && at + 1 < field.size();
       at = field.find('\\')) {
    const char code = field[at + 1];
    text.append(field.substr(0, at))
        .push_back(code == 'n'   ? '\n'
                   : code == 't' ? '\t'
                   : code == '0' ? '\0'
                                 : code);
    field.remove_prefix(at + 2);
  }
  return std::move(text.append(field));
}

std::vector<std::string> fields_of(std::string_view line) {
  std::vector<std::string> fields;
  for (std::size_t start = 0; start <= line.size() && fields.size() <= 2 * max_forms + 1;) {
    const std::size_t end = std::min(line.find('\t', start), line.size());
    fields.push_back(unescaped(line.substr(start, end - start)));
    start = end + 1;
  }
  return fields;
}

bool is_mime_type(const std::string& text) {
  return text.size() <= longest_type && text::contains(text, "/") && text::printable(text) == text;
}

}  // namespace

void Shown::feed(std::string_view bytes) {
  overflowed_ = overflowed_ || bytes.size() > room_;
  bytes = bytes.substr(0, room_);
  room_ -= bytes.size();
  for (std::size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    accept(line_.append(bytes.substr(0, end)));
    line_.clear();
    bytes.remove_prefix(end + 1);
  }
  line_ += bytes;
}

void Shown::accept(std::string_view line) {
  if (!line.ends_with(message_end)) return;
  line.remove_suffix(message_end.size());
  std::vector<std::string> fields = fields_of(line);
  const std::string& kind = fields[0];
  if (kind == "value" && fields.size() == 2) {
    value_ = std::move(fields[1]);
  } else if (kind == "exception" && fields.size() == 4) {
    exception_ = {std::move(fields[1]), std::move(fields[2]), std::move(fields[3])};
  } else if (kind == "exit" && fields.size() == 2) {
    exit_code_ = text::to_integer<std::uint8_t>(fields[1]).value_or(1);
  } else if (kind == "display" && fields.size() > 3) {
    Display display;
    for (std::size_t i = 2; i + 1 < fields.size(); i += 2) {
      if (is_mime_type(fields[i])) display[fields[i]] = std::move(fields[i + 1]);
    }
    if (!display.empty()) add(fields[1], std::move(display));
  }
}

void Shown::add(const std::string& key, Display display) {
  if (const auto earlier = places_.find(key); earlier != places_.end()) {
    displays_[earlier->second] = std::move(display);
  } else if (displays_.size() == max_displays) {
    overflowed_ = true;
  } else {
    if (!key.empty()) places_.emplace(key, displays_.size());
    displays_.push_back(std::move(display));
  }
}

void Shown::move_into(CellResult& cell) {
  cell.value = std::move(value_);
  cell.displays = std::move(displays_);
  cell.exception = std::move(exception_);
}

}  // namespace husk::session
