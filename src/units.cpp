#include <husk/units.hpp>

#include <fmt/format.h>
#include <husk/error.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <optional>

#include "text/printable.hpp"
#include "text/strings.hpp"

namespace husk {
namespace {

struct Unit {
  std::string_view suffixes;  // Separated by spaces.
  double factor;
};

/// A decimal number times its unit. strtod would follow the locale, and take "nan" and hexadecimal.
std::optional<double> quantity(std::string_view text, std::string_view assumed,
                               std::initializer_list<Unit> units) {
  const std::size_t end = std::min(text.find_first_not_of("0123456789."), text.size());
  std::string digits(text.substr(0, end));
  double divisor = 1;
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    divisor = std::pow(10.0, static_cast<double>(digits.size() - point));
  }
  const auto number = text::to_integer<std::uint64_t>(digits);
  const std::string suffix = text::lower(end == text.size() ? assumed : text::trim(text.substr(end)));
  for (const Unit& unit : units) {
    if (number && std::ranges::count(text::split(unit.suffixes, " "), suffix) > 0) {
      return static_cast<double>(*number) * unit.factor / divisor;
    }
  }
  return std::nullopt;
}

}  // namespace

Size parse_size(std::string_view text) {
  const auto bytes = quantity(
      text, "",
      {{"b", 1}, {"k kb kib", 0x1p10}, {"m mb mib", 0x1p20}, {"g gb gib", 0x1p30}, {"t tb tib", 0x1p40}});
  if (!bytes || *bytes > 0x1p60) {
    throw Error(ErrorKind::invalid_input,
                text::quote(text) + " isn't a size: write a number with a unit, such as 512m or 1g");
  }
  return Size(static_cast<std::uint64_t>(*bytes));
}

Seconds parse_duration(std::string_view text) {
  const auto seconds = quantity(text, "s", {{"ms", 0.001}, {"s", 1}, {"m min", 60}, {"h", 3600}});
  if (!seconds) {
    throw Error(ErrorKind::invalid_input,
                text::quote(text) + " isn't a duration: write seconds, such as 2.5, or 500ms or 2m");
  }
  return Seconds(*seconds);
}

std::string to_string(Size size) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto amount = static_cast<double>(size.bytes);
  std::size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  return fmt::format("{:.4g} {}", amount, units.at(unit));
}

}  // namespace husk
