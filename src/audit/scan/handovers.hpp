// Works forwards from a value to the calls that may be handed it, or text that is made from it.
#pragma once

#include "audit/scan/resolver.hpp"

namespace husk::audit {

struct Handover {
  const Node* call = nullptr;
  const Node* argument = nullptr;
  const Node* origin = nullptr;     ///< One of those that may get there.
  const Node* parameter = nullptr;  ///< The one through which it came into the function, if any.
  bool joined = false;              ///< Other text was joined to it on the way.
  int containers = 0;               ///< The lists and the like that are around it.
};

/// It passes over calls that only show a value, and otherwise errs towards more. `holds` says whether an
/// argument has the value, and the trail ends where it hasn't. The time is linear in the code that is
/// visited.
std::vector<Handover> follow(Project& project, Resolver& resolver, const Nodes& origins,
                             const std::function<bool(const Handover&)>& holds);

}  // namespace husk::audit
