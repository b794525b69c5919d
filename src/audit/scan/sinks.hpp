// The calls that take SQL.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace husk::audit {

/// One argument that is SQL. A call may have several rows.
struct Sink {
  enum class Name {
    telling,    ///< The name alone says that the call takes SQL.
    common,     ///< Other calls have the name too, so confidence needs other evidence.
    vague,      ///< Being a site needs text that reads as SQL, or a receiver that is named like a database.
    ambiguous,  ///< The usual call of this name takes no SQL, so being a site needs other evidence.
    fragment,   ///< It puts the argument into SQL, and is a site only if that isn't constant.
    given,      ///< The user's. No function of that name outranks it.
  };

  std::string_view name{};
  int position = 0;  ///< Or -1.
  std::vector<std::string_view> keywords{};
  Name evidence = Name::telling;
  std::string_view library{};  ///< If so, the name has to come from this package.
  std::size_t fewest_arguments = 0;
  std::size_t most_arguments = SIZE_MAX;
};

/// The built-in table, and a row for each NAME[:POSITION][:KEYWORD], which it points into. Throws Error.
std::vector<Sink> sink_table(const std::vector<std::string>& extra);

}  // namespace husk::audit
