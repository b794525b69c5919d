#pragma once

namespace husk::run {

/// Makes the tables that are otherwise made at their first use. Call it before starting threads in a program
/// that may fork: the child would wait for ever for a table that a thread was making at that moment.
void make_tables();

}  // namespace husk::run
