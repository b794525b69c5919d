// The calls that take SQL.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace husk::audit {

/// One argument that is SQL. A call may have several rows.
struct Sink {
  enum class Name {
    telling,    ///< The name alone says that the call takes SQL.
    common,     ///< Other calls have the name too, so confidence needs other evidence.
    ambiguous,  ///< The usual call of this name takes no SQL, so being a site needs other evidence.
  };

  std::string_view name{};
  int position = 0;  ///< Or -1.
  std::vector<std::string_view> keywords{};
  Name evidence = Name::telling;
  bool only_argument = false;
};

/// The built-in table, and a row for each NAME[:POSITION][:KEYWORD], which it points into. Throws Error.
std::vector<Sink> sink_table(const std::vector<std::string>& extra);

}  // namespace husk::audit
