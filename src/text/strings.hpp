#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace husk::text {

/// The pieces between separators, without the empty ones. They point into `text`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

std::string_view trim(std::string_view text);

/// ASCII letters only, whatever the locale.
std::string lower(std::string_view text);

/// Whether so many insertions, deletions, replacements or swaps of neighbours make one word of the other.
bool within_edits(std::size_t edits, std::string_view a, std::string_view b);

/// A path as a URI has it.
std::string percent_encoded(std::string_view path);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// The integer that `text` spells, if that is all it holds.
template <class Integer>
std::optional<Integer> to_integer(std::string_view text, int base = 10) {
  Integer value{};
  const char* const first = text.data();
  const auto [end, error] = std::from_chars(first, first + text.size(), value, base);
  if (error != std::errc{} || end != first + text.size()) return std::nullopt;
  return value;
}

}  // namespace husk::text
