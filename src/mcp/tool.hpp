// The tool run_python: how it is described to a model, and what a model may pass to it.
#pragma once

#include <husk/image.hpp>
#include <husk/options.hpp>
#include <nlohmann/json_fwd.hpp>

namespace husk::mcp {

inline constexpr std::string_view tool_name = "run_python";

/// All that a call can choose. No limit and no host path can be expressed here.
struct Arguments {
  std::string code{};
  std::string input{};
  std::vector<std::pair<std::string, std::string>> files{};  ///< Names and contents.
};

/// Throws invalid_input, with words that let a model mend its call.
Arguments parse_arguments(const nlohmann::json& given);

/// The Tool object, as one line of JSON. `image` is empty where its packages aren't known.
std::string describe_tool(const Options& limits, Size max_text, const std::optional<Image>& image);

}  // namespace husk::mcp
