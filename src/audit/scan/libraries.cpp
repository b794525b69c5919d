#include "audit/scan/libraries.hpp"

#include "audit/scan/tree.hpp"

namespace husk::audit {

// clang-format off
LibraryCall library_call(std::string_view dotted) {
  const std::string_view library = dotted.substr(0, dotted.find('.'));
  const std::string_view name = dotted.substr(dotted.rfind('.') + 1);
  if (among(library, {"psycopg", "psycopg2"})) {
    if (among(name, {"SQL", "Composed"})) return LibraryCall::raw;
    if (name == "AsIs") return LibraryCall::splices;
    if (among(name, {"Identifier", "Literal", "Placeholder"})) return LibraryCall::quotes;
  }
  if (dotted == "peewee.SQL") return LibraryCall::raw;
  if (!among(library, {"sqlalchemy", "sqlmodel"})) return LibraryCall::unknown;
  if (among(name, {"extract", "Extract", "custom_op"})) return LibraryCall::splices;
  if (dotted.find(".func.") != std::string_view::npos) return LibraryCall::builds;
  if (among(name, {"text", "literal_column", "DDL", "TextClause"})) return LibraryCall::raw;
  if (among(name, {"and_", "or_", "not_", "union", "union_all", "except_", "intersect"})) return LibraryCall::clause;
  if (among(name, {"select", "insert", "update", "delete", "exists", "bindparam", "literal", "cast", "case", "desc",
                   "asc", "null", "true", "false", "tuple_", "type_coerce", "Table", "table", "column",
                   "CreateSchema", "DropSchema", "DropTable", "DropView", "DropIndex", "DropConstraint",
                   "DropSequence", "lambda_stmt"})) {
    return LibraryCall::builds;
  }
  return LibraryCall::unknown;
}

LibraryCall statement_method(std::string_view name) {
  if (among(name, {"prefix_with", "suffix_with", "with_hint", "with_statement_hint", "op", "bool_op"})) {
    return LibraryCall::raw;
  }
  if (among(name, {"where", "filter", "having", "order_by", "group_by", "from_statement", "union", "union_all"})) {
    return LibraryCall::clause;
  }
  if (among(name, {"select", "insert", "update", "delete", "values", "bindparams", "params", "columns", "filter_by",
                   "limit", "offset", "fetch", "slice", "distinct", "join", "outerjoin", "join_from", "select_from",
                   "from_select", "returning", "return_defaults", "execution_options", "options", "label", "alias",
                   "subquery", "scalar_subquery", "cte", "exists", "with_for_update", "with_only_columns",
                   "add_columns", "set_label_style", "inline", "desc", "asc", "in_", "like", "is_",
                   "on_conflict_do_nothing", "on_conflict_do_update", "on_duplicate_key_update", "add_criteria"})) {
    return LibraryCall::builds;
  }
  return LibraryCall::unknown;
}
// clang-format on

}  // namespace husk::audit
