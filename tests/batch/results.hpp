#pragma once

#include <nlohmann/json.hpp>

#include "text/strings.hpp"

namespace husk::test {

using nlohmann::json;

/// Parses every line, and gives one member of each, or null where it has none.
inline json column(std::string_view lines, const std::string& pointer) {
  json values = json::array();
  for (const std::string_view line : text::split(lines, "\n"))
    values.push_back(json::parse(line).value(json::json_pointer(pointer), json()));
  return values;
}

}  // namespace husk::test
