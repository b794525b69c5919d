#include "judge/compare.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "json/syntax.hpp"
#include "judge/numbers.hpp"
#include "text/printable.hpp"

namespace husk::judge {
namespace {

constexpr std::string_view white_space = " \t\r\n\f\v";

std::string_view trim_end(std::string_view text) {
  return text.substr(0, text.find_last_not_of(white_space) + 1);
}

/// Takes a line that ends in LF, CRLF or CR off the front.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return trim_end(line);
}

std::string_view take_token(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
  const std::string_view token = text.substr(0, text.find_first_of(white_space));
  text.remove_prefix(token.size());
  return token;
}

using Members = std::map<std::string_view, const json::Value*>;

Members by_key(const json::Object& object) {
  Members members;
  for (const json::Member& member : object) members[member.key] = &member.value;
  return members;
}

/// The path to the first difference, such as `[2]['a']`. It is empty where that is the value itself.
std::optional<std::string> difference(const json::Value& expected, const json::Value& actual,
                                      double tolerance) {
  if (expected.type_name() != actual.type_name()) return "";
  if (const auto* items = expected.as<json::Array>()) {
    const json::Array& given = *actual.as<json::Array>();
    for (std::size_t index = 0; index < std::min(items->size(), given.size()); ++index) {
      if (const auto path = difference((*items)[index], given[index], tolerance))
        return fmt::format("[{}]{}", index, *path);
    }
    if (items->size() != given.size()) return "";
  } else if (const auto* object = expected.as<json::Object>()) {
    const Members wanted = by_key(*object);
    const Members given = by_key(*actual.as<json::Object>());
    // Python's keys 1 and "1" both come out as "1".
    if (wanted.size() != given.size() || given.size() != actual.as<json::Object>()->size()) return "";
    for (const auto& [key, value] : given) {
      const auto found = wanted.find(key);
      if (const auto path = found == wanted.end() ? "" : difference(*found->second, *value, tolerance))
        return fmt::format("[{}]{}", text::quote(key), *path);
    }
  } else if (const auto* number = expected.as<json::Number>()) {
    if (!words_match(number->spelling, actual.as<json::Number>()->spelling, tolerance)) return "";
  } else if (const auto* flag = expected.as<bool>()) {
    if (*flag != *actual.as<bool>()) return "";
  } else if (expected.is_string() && !actual.is(*expected.as<std::string>())) {
    return "";
  }
  return std::nullopt;
}

}  // namespace

Fault compare_output(std::string_view expected, std::string_view actual, const BatchJob& job) {
  // An editor put it there, unless the program prints one too.
  constexpr std::string_view bom = "\xef\xbb\xbf";
  if (expected.starts_with(bom) && !actual.starts_with(bom)) expected.remove_prefix(bom.size());
  expected = trim_end(expected);
  actual = trim_end(actual);
  const bool by_token = job.tolerance || job.compare == Compare::tokens;
  const auto take = by_token ? take_token : take_line;
  for (std::size_t count = 1; !expected.empty() || !actual.empty(); ++count) {
    const std::string_view wanted = take(expected);
    const std::string_view given = take(actual);
    if (job.tolerance ? !words_match(wanted, given, *job.tolerance) : wanted != given)
      return fmt::format("stdout differs from what was expected at {} {}", by_token ? "token" : "line",
                         count);
  }
  return std::nullopt;
}

Fault compare_values(std::string_view expected, std::string_view actual, std::optional<double> tolerance) {
  // A parsed value takes many times the room of its text, so one with too many parts to match isn't parsed.
  const auto parts = std::ranges::count_if(actual, [](char byte) { return byte == ',' || byte == '['; });
  std::optional<std::string> path = "";
  if (parts <= std::ssize(expected)) {
    json::Value value;
    try {
      value = json::parse(actual);
    } catch (const Error& error) {
      return fmt::format("the return value can't be read: {}", error.what());
    }
    path = difference(json::parse(expected), value, tolerance.value_or(0));
  }
  if (!path) return std::nullopt;
  return fmt::format("the return value {} differs from what was expected{}{}", text::quote(actual),
                     path->empty() ? "" : " at ", *path);
}

}  // namespace husk::judge
