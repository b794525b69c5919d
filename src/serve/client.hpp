// The other side of POST /v1/detonate.
#pragma once

#include <husk/options.hpp>
#include <husk/result.hpp>

#include <set>

#include "serve/http/address.hpp"

namespace husk::serve {

struct Remote {
  http::Address address{};
  std::string token{};
  /// Which of "timeout", "max_output" and "max_files" the caller chose. The others are the server's, as is
  /// all that is left empty in Options.
  std::set<std::string> chosen{};
};

/// As detonate(), on a server. `options` gets the limits that were in force. Throws Error, with
/// engine_unavailable for a server that can't be reached.
Result run_on(const Remote& remote, Job script, Options& options);

}  // namespace husk::serve
