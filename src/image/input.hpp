// What a build's programs and the engine's client are given on stdin.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "json/value.hpp"

namespace husk::image {

using Paths = std::vector<std::filesystem::path>;

/// See process::RunOptions::input.
using Input = std::function<std::string()>;

Input input_from(const std::filesystem::path& file);

/// As transfer.py reads them: a line with the count, and for each file a line "SIZE NAME" and its bytes.
Input input_from_all(Paths files);

/// One line of JSON.
Input input_line(const json::Value& value);

}  // namespace husk::image
