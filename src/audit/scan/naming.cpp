#include "audit/scan/naming.hpp"

#include "text/strings.hpp"

namespace husk::audit {

bool is_named_for_sql(const Node& node) {
  return among(node.kind, {Kind::name, Kind::attribute, Kind::parameter}) &&
         std::ranges::count(names_for_sql, node.text) > 0;
}

bool is_named_for_database(const Node& callee) {
  const std::string receiver = text::lower(describe(callee.child(Role::value)));
  return std::ranges::any_of(text::split(receiver, "._()"), [](std::string_view word) {
    return among(word, {"c",  "cur",      "curs",    "cursor", "con",   "conn",     "connection",
                        "db", "database", "session", "engine", "pool",  "objects",  "queryset",
                        "qs", "op",       "editor",  "duckdb", "spark", "bigquery", "bq"});
  });
}

bool is_on_database(const Node& call) {
  const Node& callee = call.child(Role::callee);
  return is_named_for_database(callee) && callee.child(Role::value).kind != Kind::call;
}

bool is_named_like_sql(const Node& callee, const Node& sql) {
  return is_named_for_sql(sql) || is_named_for_database(callee);
}

bool is_surely_named_for_sql(const Node& callee, const Node& sql) {
  return is_named_for_sql(sql) && (sql.text == "sql" || is_named_for_database(callee));
}

}  // namespace husk::audit
