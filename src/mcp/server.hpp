// A Model Context Protocol server on a pair of descriptors, with one tool that runs Python on a warm pool.
#pragma once

#include <husk/image.hpp>
#include <husk/options.hpp>

namespace husk::mcp {

struct ServerOptions {
  Options each{};  ///< The limits, image and variables of every call. Its token ends the server.
  int jobs = 2;
  std::vector<std::string> preload{};
  Size max_text = KiB(8);        ///< What the model gets of each output stream.
  std::optional<Image> image{};  ///< For the tool's description.
};

/// Throws invalid_input unless the limits make sense.
void check(const ServerOptions& options);

/// Serves until the input ends or the token is cancelled, then ends the calls and removes the containers.
/// False if it ended because the output was closed; the caller has to ignore SIGPIPE. Throws Error.
bool serve(int input, int output, const ServerOptions& options);

}  // namespace husk::mcp
