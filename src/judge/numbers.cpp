#include "judge/numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "json/syntax.hpp"
#include "text/strings.hpp"

namespace husk::judge {
namespace {

/// Takes one of `choices` off the front, and returns it or 0.
char take_one(std::string_view& word, std::string_view choices) {
  const char first = word.empty() ? '\0' : word[0];
  if (choices.find(first) == std::string_view::npos) return '\0';
  word.remove_prefix(1);
  return first;
}

std::string_view take_digits(std::string_view& word) {
  const std::string_view digits = word.substr(0, word.find_first_not_of("0123456789"));
  word.remove_prefix(digits.size());
  return digits;
}

struct Decimal {
  std::string exact;  ///< As JSON, and the same for all spellings of one number.
  bool is_integer;    ///< It is spelled as one.
};

std::optional<Decimal> read_decimal(std::string_view word) {
  const bool negative = take_one(word, "+-") == '-';
  std::string digits(take_digits(word));
  const bool is_integer = word.empty();
  std::int64_t exponent = std::ssize(digits);
  if (take_one(word, ".") != '\0') digits += take_digits(word);
  if (take_one(word, "eE") != '\0') {
    const std::int64_t sign = take_one(word, "+-") == '-' ? -1 : 1;
    const auto power = text::to_integer<int>(take_digits(word));
    if (!power) return std::nullopt;
    exponent += sign * *power;
  }
  if (digits.empty() || !word.empty()) return std::nullopt;
  const std::size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos) return Decimal{"0", is_integer};
  return Decimal{fmt::format("{}0.{}e{}", negative ? "-" : "",
                             digits.substr(first, digits.find_last_not_of('0') + 1 - first),
                             exponent - static_cast<std::int64_t>(first)),
                 is_integer};
}

bool is_nan(std::string_view word) {
  take_one(word, "+-");
  return word == "nan" || word == "NaN" || word == "NAN";
}

}  // namespace

bool words_match(std::string_view expected, std::string_view actual, double tolerance) {
  if (expected == actual) return !is_nan(actual);
  const auto wanted = read_decimal(expected);
  const auto given = read_decimal(actual);
  if (!wanted || !given) return false;
  // 0011 can be a row of bits, which 11 isn't.
  if (wanted->is_integer && given->is_integer)
    return expected == "-0" ? actual == "0" : expected == "0" && actual == "-0";
  if (wanted->exact == given->exact) return true;
  const auto target = json::to_double({wanted->exact});
  const auto value = json::to_double({given->exact});
  if (!target || !value) return false;
  // From here on a double can't tell neighbouring integers apart.
  if ((wanted->is_integer || (given->is_integer && tolerance == 0)) && std::abs(*target) >= 0x1p53)
    return false;
  // So that an error of just the tolerance, as from 0.3 to 0.31, isn't lost to rounding.
  constexpr double slack = 1 + 1e-9;
  const double scale = wanted->is_integer ? 1 : std::max(1.0, std::abs(*target));
  return std::abs(*value - *target) / scale <= tolerance * slack;
}

}  // namespace husk::judge
