// nlohmann/json checks the grammar and does the escaping. It would round or refuse some numbers, and refuse
// half a surrogate pair, so it reads a copy in which those are masked, and the builder puts them back.
#include "json/syntax.hpp"

#include <fmt/format.h>
#include <husk/error.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <deque>
#include <sstream>
#include <utility>

#include "text/base64.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk::json {
namespace {

using Library = nlohmann::json;

/// Takes one of `choices` off the front, if it is there.
bool skip_one(std::string_view& text, std::string_view choices) {
  if (text.empty() || choices.find(text[0]) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

bool skip_digits(std::string_view& text) {
  const std::size_t size = text.size();
  while (skip_one(text, "0123456789")) continue;
  return text.size() < size;
}

bool is_number(std::string_view word, Dialect dialect) {
  if (word == "NaN" || word == "Infinity" || word == "-Infinity") return dialect == Dialect::python;
  skip_one(word, "-");
  if (!skip_one(word, "0") && !skip_digits(word)) return false;
  if (skip_one(word, ".") && !skip_digits(word)) return false;
  if (!skip_one(word, "eE")) return word.empty();
  skip_one(word, "+-");
  return skip_digits(word) && word.empty();
}

/// The UTF-16 unit of the \uXXXX that `text` starts with.
std::optional<unsigned> escaped_unit(std::string_view text) {
  if (!text.starts_with("\\u") || text.size() < 6) return std::nullopt;
  return text::to_integer<unsigned>(text.substr(2, 4), 16);
}

std::string half_as_bytes(unsigned unit) {
  return {'\xed', static_cast<char>(0x80U | (unit >> 6U & 0x3fU)), static_cast<char>(0x80U | (unit & 0x3fU))};
}

/// The half of a surrogate pair that `bytes` start with, or 0.
unsigned leading_half(std::string_view bytes) {
  if (bytes.size() < 3 || bytes[0] != '\xed') return 0;
  const auto low_bits = [&](std::size_t at) { return static_cast<unsigned char>(bytes[at]) & 0x3fU; };
  const unsigned unit = 0xd000U | low_bits(1) << 6U | low_bits(2);
  return unit >= 0xd800 && bytes.starts_with(half_as_bytes(unit)) ? unit : 0;
}

/// A copy in which each number is 0 and each lone half is \u0000. It is as long, so errors keep their column.
struct Masked {
  Masked(std::string_view original, Dialect dialect) : text(original) {
    constexpr std::string_view between = " \t\r\n,:[]{}\"";
    for (std::size_t at = 0; at < text.size();) {
      const std::string_view word = original.substr(at, original.find_first_of(between, at) - at);
      if (is_number(word, dialect)) {
        numbers.push_back(word);
        std::fill_n(&text[at], word.size(), ' ');
        text[at] = '0';
      }
      at = text[at] == '"' ? mask_string(at + 1, dialect) : at + std::max<std::size_t>(word.size(), 1);
    }
  }

  /// Returns the place after the closing quote.
  std::size_t mask_string(std::size_t at, Dialect dialect) {
    for (; at < text.size() && text[at] != '"'; ++at) {
      if (text[at] != '\\') continue;
      const std::string_view rest = std::string_view(text).substr(at);
      const unsigned unit = escaped_unit(rest).value_or(' ');
      if (unit >> 10U == 0x36 && escaped_unit(rest.substr(6)).value_or(0) >> 10U == 0x37) {
        at += 6;
      } else if (unit == 0 || (unit >> 11U == 0x1b && dialect == Dialect::python)) {
        nuls.push_back(unit);
        std::fill_n(&text[at + 2], 4, '0');
      }
      ++at;
    }
    return at + 1;
  }

  std::string text;
  std::deque<std::string_view> numbers;
  std::deque<unsigned> nuls;  ///< What each \u0000 stands for. A string can get a NUL in no other way.
};

/// The library's SAX interface.
class Builder {
 public:
  explicit Builder(Masked& masked) : masked_(masked) {}

  bool null() { return add({}); }
  bool boolean(bool flag) { return add(flag); }
  bool number_unsigned(std::uint64_t) {
    // A number that wasn't masked is part of a longer word, which the parser is about to refuse.
    if (masked_.numbers.empty()) return add({});
    Number number{std::string(masked_.numbers.front())};
    masked_.numbers.pop_front();
    return add(std::move(number));
  }
  bool number_integer(std::int64_t) { return number_unsigned(0); }
  bool number_float(double, const std::string&) { return number_unsigned(0); }
  bool string(std::string& text) { return add(unmask(text)); }
  static bool binary(Library::binary_t&) { return false; }
  bool key(std::string& text) {
    key_ = unmask(text);
    return true;
  }
  bool start_object(std::size_t) { return open(Object()); }
  bool start_array(std::size_t) { return open(Array()); }
  bool end_object() { return end_array(); }
  bool end_array() {
    if (depth_-- <= max_depth) open_.pop_back();
    return true;
  }
  bool parse_error(std::size_t, const std::string&, const Library::exception& error) {
    // The library's own words follow its position, and end with all of the token that it was reading.
    std::string_view words = error.what();
    if (const auto column = words.find("column "); column != std::string_view::npos)
      words.remove_prefix(column);
    cause = text::printable(words.substr(0, std::min<std::size_t>(words.find("; last read"), 200)));
    return false;
  }

  Value root;
  bool too_deep = false;
  std::string cause;

 private:
  std::string unmask(std::string& masked) {
    if (masked.find('\0') == std::string::npos) return std::move(masked);
    std::string text;
    for (const char byte : masked) {
      unsigned unit = 0;
      if (byte == '\0' && !masked_.nuls.empty()) {
        unit = masked_.nuls.front();
        masked_.nuls.pop_front();
      }
      text += unit != 0 ? half_as_bytes(unit) : std::string(1, byte);
    }
    return text;
  }

  Value& place(Value value) {
    if (open_.empty()) return root = std::move(value);
    if (auto* items = open_.back()->as<Array>()) return items->emplace_back(std::move(value));
    return open_.back()->as<Object>()->emplace_back(Member{std::move(key_), std::move(value)}).value;
  }

  bool add(Value value) {
    if (depth_ <= max_depth) place(std::move(value));
    return true;
  }

  bool open(Value container) {
    if (++depth_ <= max_depth) open_.push_back(&place(std::move(container)));
    too_deep = too_deep || depth_ > max_depth;
    return true;
  }

  Masked& masked_;
  std::vector<Value*> open_;  ///< Only the last one grows, so the others don't move.
  std::size_t depth_ = 0;
  std::string key_;
};

void write_escaped(std::ostream& stream, std::string_view bytes, Style style) {
  constexpr std::size_t most = 65536;
  const auto is_plain = [](char byte) { return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; };
  while (!bytes.empty()) {
    // A piece ends between characters, which have at most three continuation bytes.
    std::size_t end = std::min(most, bytes.size());
    while (end < std::min(most + 3, bytes.size()) && (static_cast<unsigned char>(bytes[end]) & 0xc0U) == 0x80)
      ++end;
    const std::string_view piece = bytes.substr(0, end);
    if (std::ranges::all_of(piece, is_plain)) {
      stream << piece;
    } else {
      const std::string quoted =
          Library(piece).dump(-1, ' ', style != Style::compact, Library::error_handler_t::replace);
      stream << std::string_view(quoted).substr(1, quoted.size() - 2);
    }
    bytes.remove_prefix(end);
  }
}

/// Writes each lone half, or each stray byte of data, as an escape of its own.
void write_exactly(std::ostream& stream, View view, Style style) {
  std::size_t at = 0;
  for (std::string_view& rest = view.bytes; at < rest.size();) {
    const std::size_t length = text::character_length(rest.substr(at));
    const unsigned unit = length > 0                  ? 0
                          : view.as == View::As::data ? 0xdc00U | static_cast<unsigned char>(rest[at])
                                                      : leading_half(rest.substr(at));
    if (unit == 0) {
      at += std::max<std::size_t>(length, 1);
      continue;
    }
    write_escaped(stream, rest.substr(0, at), style);
    stream << fmt::format("\\u{:04x}", unit);
    rest.remove_prefix(std::exchange(at, 0) + (view.as == View::As::data ? 1 : 3));
  }
  write_escaped(stream, view.bytes, style);
}

void write_string(std::ostream& stream, View view, Style style) {
  stream << '"';
  switch (view.as) {
    case View::As::text: write_escaped(stream, view.bytes, style); break;
    case View::As::base64: text::write_base64(stream, view.bytes); break;
    case View::As::parsed:
    case View::As::data: write_exactly(stream, view, style); break;
  }
  stream << '"';
}

}  // namespace

Value parse(std::string_view text, Dialect dialect, std::string* flaw) {
  // The parser takes a NUL for the end of its input.
  const std::size_t nul = text.find('\0');
  Masked masked(text.substr(0, nul), dialect);
  Builder builder(masked);
  if (!Library::sax_parse(masked.text, &builder)) {
    throw Error(ErrorKind::invalid_input,
                text::is_utf8(text) ? "it isn't valid JSON (" + builder.cause + ")" : "it isn't UTF-8");
  }
  if (builder.too_deep || nul != std::string_view::npos) {
    const std::string why = builder.too_deep ? fmt::format("it is nested over {} deep", max_depth)
                                             : fmt::format("it isn't valid JSON (column {}: a NUL)", nul + 1);
    if (flaw == nullptr) throw Error(ErrorKind::invalid_input, why);
    *flaw = why;
  }
  return std::move(builder.root);
}

std::string to_data(std::string parsed) {
  std::size_t kept = std::min(parsed.find('\xed'), parsed.size());
  for (std::size_t at = kept; at < parsed.size(); ++kept) {
    const unsigned unit = leading_half(std::string_view(parsed).substr(at));
    const bool is_byte = unit >= 0xdc80 && unit <= 0xdcff;
    parsed[kept] = is_byte ? static_cast<char>(unit & 0xffU) : parsed[at];
    at += is_byte ? 3 : 1;
  }
  parsed.resize(kept);
  return parsed;
}

// std::from_chars has no doubles on macOS, and strtod goes by the locale.
std::optional<double> to_double(const Number& number) {
  const Library parsed = Library::parse(number.spelling, nullptr, false);
  return parsed.is_number() ? std::optional(parsed.get<double>()) : std::nullopt;
}

Number shortest(double number) {
  return {Library(number).dump()};
}

void write(std::ostream& stream, const Value& value, Style style) {
  const std::string_view comma = style == Style::compact ? "," : ", ";
  std::string_view separator;
  if (const auto* flag = value.as<bool>()) {
    stream << (*flag ? "true" : "false");
  } else if (const auto* number = value.as<Number>()) {
    stream << number->spelling;
  } else if (const auto* text = value.as<std::string>()) {
    write_string(stream, {*text, style == Style::exact ? View::As::parsed : View::As::text}, style);
  } else if (const auto* view = value.as<View>()) {
    write_string(stream, *view, style);
  } else if (const auto* items = value.as<Array>()) {
    stream << '[';
    for (const Value& item : *items) write(stream << std::exchange(separator, comma), item, style);
    stream << ']';
  } else if (const auto* members = value.as<Object>()) {
    stream << '{';
    for (const Member& member : *members) {
      write_string(stream << std::exchange(separator, comma), {member.key, View::As::parsed}, style);
      write(stream << (style == Style::compact ? ":" : ": "), member.value, style);
    }
    stream << '}';
  } else {
    stream << "null";
  }
}

std::string to_text(const Value& value, Style style) {
  std::ostringstream stream;
  write(stream, value, style);
  return stream.str();
}

}  // namespace husk::json
