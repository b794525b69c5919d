// A Model Context Protocol server on a pair of descriptors, with one tool that runs Python on a warm pool.
#pragma once

#include <husk/image.hpp>
#include <husk/session.hpp>

namespace husk::mcp {

struct ServerOptions {
  Options each{};  ///< The limits, image, variables and files of every call. Its token ends the server.
  int jobs = 2;
  std::vector<std::string> preload{};
  Size max_text = KiB(8);  ///< What the model gets of each output stream.
  std::size_t max_sessions = 8;
  Seconds idle_timeout = SessionOptions().idle_timeout;
  Seconds lifetime = SessionOptions().lifetime;
  std::optional<Image> image{};  ///< For the tool's description.
};

/// Throws invalid_input unless the limits and the files make sense.
void check(const ServerOptions& options);

/// Serves until the input ends or the token is cancelled, then ends the calls and removes the containers.
/// False if it ended because the output was closed; the caller has to ignore SIGPIPE. Throws Error.
bool serve(int input, int output, const ServerOptions& options);

}  // namespace husk::mcp
