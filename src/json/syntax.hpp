// Between JSON text and values.
#pragma once

#include <iosfwd>

#include "json/value.hpp"

namespace husk::json {

inline constexpr std::size_t max_depth = 500;

enum class Dialect {
  strict,
  /// Also what Python's json.dumps writes: NaN, Infinity, -Infinity and halves of surrogate pairs. A string
  /// holds such a half as three bytes, like a character; Python's UTF-8 calls that surrogatepass.
  python,
};

/// Throws invalid_input, with a message such as "it isn't valid JSON (column 9: ...)".
///
/// Nesting past max_depth, and text after a NUL, are refused too. If `flaw` is given it gets that message,
/// and the value comes without those parts.
Value parse(std::string_view text, Dialect dialect = Dialect::python, std::string* flaw = nullptr);

/// The bytes that a parsed string stands for as data, where \udc80 to \udcff are single bytes.
std::string to_data(std::string parsed);

/// Nothing if a double can't hold it.
std::optional<double> to_double(const Number& number);

/// The shortest spelling that gives this double, always with a point or an exponent.
Number shortest(double number);

enum class Style {
  /// `{"a": 1, "b": 2}`, in ASCII only, so that C1 controls and direction overrides can't act on a terminal.
  spaced,
  /// For a model to read: no spaces, and letters stay letters.
  compact,
  /// As spaced, for what parse() gave: half a surrogate pair in a string is written as it was read.
  exact,
};

/// On one line, with no newline. A string is written in pieces, since it can be six times its content.
void write(std::ostream& stream, const Value& value, Style style = Style::spaced);
std::string to_text(const Value& value, Style style = Style::spaced);

}  // namespace husk::json
