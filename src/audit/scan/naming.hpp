// What names say of whether a call takes SQL.
#pragma once

#include <array>

#include "audit/scan/tree.hpp"

namespace husk::audit {

inline constexpr std::array<std::string_view, 4> names_for_sql{"sql", "query", "stmt", "statement"};

bool is_named_for_sql(const Node& node);

bool is_named_for_database(const Node& callee);

/// Not on a result, as `session.execute(q).scalars(0)` is.
bool is_on_database(const Node& call);

/// Whether the receiver or the argument has a name that database code tends to use.
bool is_named_like_sql(const Node& callee, const Node& sql);

/// The same where the call's own name says nothing, since a `query` may as well be for a search engine.
bool is_surely_named_for_sql(const Node& callee, const Node& sql);

}  // namespace husk::audit
