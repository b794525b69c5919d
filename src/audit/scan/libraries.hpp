// What is known of the libraries that compose SQL.
#pragma once

#include <string_view>

namespace husk::audit {

enum class LibraryCall {
  unknown,
  raw,      ///< Takes its first argument as SQL.
  splices,  ///< Puts its first argument into SQL as it is, though it looks like a value.
  quotes,   ///< Quotes or binds its arguments.
  builds,   ///< Builds a statement from expressions, and binds the values in them.
  clause,  ///< The same, but an argument is a piece of the statement, so one that can't be traced is a doubt.
};

/// For a function, such as "sqlalchemy.sql.select".
LibraryCall library_call(std::string_view dotted);

/// For a method of a SQLAlchemy statement or expression.
LibraryCall statement_method(std::string_view name);

}  // namespace husk::audit
