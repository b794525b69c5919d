// Calls that reach a function without having its name as their callee.
#pragma once

#include "audit/scan/flow.hpp"
#include "audit/scan/sinks.hpp"

namespace husk::audit {

struct IndirectCall {
  const Node* call = nullptr;
  const Node* sql = nullptr;
  const Node* unknown_carrier = nullptr;  ///< A call on the way that may change the arguments.
};

/// Follows a mention of a sink, such as `c.execute`, through choices, variables and the calls that it is
/// handed to, as in `to_thread(c.execute, q)` and `sync_to_async(c.execute)(q)`.
std::vector<IndirectCall> indirect_calls(const Node& mention, const Sink& sink);

}  // namespace husk::audit
