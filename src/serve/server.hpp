// `husk serve`: jobs and sessions on a warm pool, over HTTP.
#pragma once

#include <husk/error.hpp>
#include <husk/options.hpp>

#include "serve/http/server.hpp"

namespace husk::serve {

struct ServerOptions {
  http::Address address{};
  std::string token{};  ///< TCP needs one.
  Options each{};       ///< The containers, the variables, and the most that a job may ask for.
  int jobs = 2;
  bool reuse = false;
  std::vector<std::string> preload{};
  int max_queue = 1024;
  int max_sessions = 16;
  Seconds session_idle = std::chrono::minutes(30);
  http::Limits limits{};
  Wording wording{};  ///< For the operator's options.
};

/// Throws invalid_input unless the options make sense.
void check(const ServerOptions& options);

/// Serves until a signal ends it, and removes the containers. Throws Error, also if no container starts.
void run(const ServerOptions& options);

}  // namespace husk::serve
