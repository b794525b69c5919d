// Whether a patch did its job, and no more.
#pragma once

#include "audit/confirm/oracle.hpp"

namespace husk::audit::confirming {

/// `after` is a replay of the controls `before` on the patched code, and `question` is about that replay. The
/// result has no diff.
Patch validate(const Question& question, const std::vector<Control>& before, const Trace& after);

}  // namespace husk::audit::confirming
