// Finds the calls of sinks and of their wrappers, with what reaches each.
#pragma once

#include "audit/scan/evaluator.hpp"
#include "audit/scan/sinks.hpp"

namespace husk::audit {

struct Finding {
  const Node* call = nullptr;
  Value sql{};
  bool confident = false;
};

/// In no particular order. Throws Cancelled, or the parser's Error.
std::vector<Finding> find_sites(Project& project, const std::vector<Sink>& sinks, const CancelToken& cancel);

}  // namespace husk::audit
