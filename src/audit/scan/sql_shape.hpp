// Tells SQL from prose by its text.
#pragma once

#include "audit/scan/tree.hpp"

namespace husk::audit {

/// Whether its first word is a statement's. That is evidence only at a call that is known to take SQL.
bool starts_as_sql(std::string_view literal);

bool may_have_placeholder(std::string_view literal);

/// Whether a statement starts at this string, which is read together with whatever is added after it.
bool opens_statement(const Node& string);

/// The same for a word of source that isn't parsed yet, with all before it and from it on. It errs towards
/// yes.
bool may_open_statement(std::string_view before, std::string_view word, std::string_view rest);

}  // namespace husk::audit
