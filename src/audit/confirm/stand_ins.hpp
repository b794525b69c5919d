// What is known of a change to SQL that no real server ran. tests/audit/postgres/ tries each rule on one.
#pragma once

#include "audit/confirm/trace.hpp"

namespace husk::audit::confirming {

/// For two calls with the same meaning: why the second may fail on the real server, if it may. Where SQLite
/// stood in, its placeholders hide those that the code has, which are known to be right only in a patch
/// `by_rule`.
std::optional<std::string> doubt_of_server(const Call& before, const Call& after, bool by_rule);

/// The same for each call of each control.
std::optional<std::string> doubt_of_server(const std::vector<Control>& before,
                                           const std::vector<Control>& after, bool by_rule);

}  // namespace husk::audit::confirming
