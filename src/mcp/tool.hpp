// The tool run_python: how it is described to a model, and what a model may pass to it.
#pragma once

#include "json/value.hpp"
#include "mcp/call.hpp"
#include "mcp/server.hpp"

namespace husk::mcp {

inline constexpr std::string_view tool_name = "run_python";

/// Throws invalid_input, with words that let a model mend its call.
Arguments parse_arguments(json::Value given);

/// The Tool object.
json::Value describe_tool(const ServerOptions& options);

}  // namespace husk::mcp
