// The tool run_python: how it is described to a model, and what a model may pass to it.
#pragma once

#include <husk/batch.hpp>
#include <husk/image.hpp>
#include <husk/options.hpp>

#include "json/value.hpp"

namespace husk::mcp {

inline constexpr std::string_view tool_name = "run_python";

/// A job with only code, stdin and files, so that a call can choose no limit. Throws invalid_input, with
/// words that let a model mend its call.
BatchJob parse_arguments(const json::Value& given);

/// The Tool object. `image` is empty where its packages aren't known.
json::Value describe_tool(const Options& limits, Size max_text, const std::optional<Image>& image);

}  // namespace husk::mcp
