// SQL as its server would split it into tokens.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace husk::audit::confirming {

struct SqlToken {
  enum class Kind { word, string, name, placeholder, symbol };
  Kind kind = Kind::symbol;
  std::string
      text{};  ///< A word or number in lower case, quoted text unescaped, a placeholder's name or number.

  bool operator==(const SqlToken&) const = default;
};

/// Without comments. `dialect` is "sqlite", "mysql" or "postgresql", which quote and escape differently.
std::vector<SqlToken> sql_tokens(std::string_view sql, std::string_view dialect);

}  // namespace husk::audit::confirming
