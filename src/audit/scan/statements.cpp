// The Evaluator's rules for libraries that compose SQL. They bind values, so only raw fragments bring in
// text.
#include "audit/scan/evaluator.hpp"

namespace husk::audit {
namespace {

/// Older versions of SQLAlchemy take a string here as SQL. But `first + " " + last` may as well add columns.
bool takes_columns(std::string_view name) {
  return among(name, {"select", "select_from", "with_only_columns", "add_columns", "join", "outerjoin",
                      "returning", "distinct"});
}

}  // namespace

Value Evaluator::library_result(LibraryCall kind, const Node& call) {
  if (kind == LibraryCall::quotes) return Value::of(shape::statement);
  if (kind == LibraryCall::raw)
    return value_of(argument(call, 0, {"text", "statement", "value"})).as(shape::statement);
  Value value = Value::of(shape::statement);
  if (kind == LibraryCall::splices) {
    const Node& fragment = argument(call, 0, {"field", "opstring"});
    value.merge(value_of(fragment).spliced(fragment).as(0));
  }
  for (const Node* part : call.children()) {
    if (part->role == Role::callee) continue;
    value.merge(fragments_in(*part));
    const Node& piece = part->kind == Kind::starred ? part->child(Role::value) : *part;
    // A column, or a method of one, can't be traced, but a variable or a function's result can.
    const bool traceable = piece.kind == Kind::call ? piece.child(Role::callee).kind == Kind::name
                                                    : !among(piece.kind, {Kind::attribute, Kind::keyword});
    const bool is_clause = kind == LibraryCall::clause;
    if (piece.kind == Kind::keyword && among(piece.text, {"where", "index_where"})) {
      // An upsert takes a string here as SQL.
      const Value condition = value_of(piece.child(Role::value));
      if (condition.is(shape::text)) value.merge(condition.as(0));
    }
    if (piece.kind == Kind::keyword || (!is_clause && !takes_columns(last_name(call)))) continue;
    const Value given = value_of(piece).settled();
    const bool built_text = given.level == Level::spliced && given.is(shape::text);
    if (built_text && is_clause) {
      value.merge(given.as(0));
    } else if (built_text || (is_clause && traceable && given.level != Level::constant)) {
      value.doubt({&piece, "is a clause that may hold raw SQL"});
    }
  }
  return value;
}

Value Evaluator::fragments_in(const Node& expression) {
  Value value = Value::of(shape::statement);
  for (const Node* node = &expression; node < expression.end; ++node) {
    const LibraryCall named = node->kind == Kind::call
                                  ? library_call("sqlalchemy." + std::string(last_name(*node)))
                                  : LibraryCall::unknown;
    if (node->kind == Kind::call && statement_method(last_name(*node)) == LibraryCall::raw) {
      value.merge(spliced_arguments(*node, true));
    } else if (named == LibraryCall::raw || named == LibraryCall::splices) {
      value.merge(library_result(named, *node));
      // That has looked at the arguments, and to do so again at each level would take exponential time.
      if (named == LibraryCall::splices) node = node->end - 1;
    } else if (node->kind == Kind::call && last_name(*node) == "getattr" &&
               last_name(argument(*node, 0)) == "func") {
      if (!value_of(argument(*node, 1)).constant())
        value.doubt({node, "chooses a function of the server's by name"});
    } else if (among(node->kind, {Kind::name, Kind::attribute, Kind::call}) && node->role != Role::callee) {
      if (const Value part = value_of(*node); part.may_be(shape::statement)) value.merge(part.as(0));
    }
  }
  return value;
}

/// `table.insert()` and its kin, where the module uses SQLAlchemy and no scanned class has such a method.
bool Evaluator::is_table_method(const Node& call) {
  const std::string_view name = last_name(call);
  if (!among(name, {"select", "insert", "update", "delete"}) || call.children().size() > 1 ||
      !resolver_.knows_sqlalchemy(module_of(call)) ||
      value_of(call.child(Role::callee).child(Role::value)).may_be(shape::statement)) {
    return false;
  }
  if (const auto known = table_methods_.find(name); known != table_methods_.end()) return known->second;
  const Mentions& mentions = project_.calling(name);
  return table_methods_[name] =
             !mentions.incomplete && std::ranges::all_of(mentions.modules, [&](const Module* module) {
               return project_.package_of(location_of(*module)) == "sqlalchemy" ||
                      std::ranges::none_of(module->functions[name], [](const Node* function) {
                        return function->scope->node->kind == Kind::class_def &&
                               std::ranges::any_of(scope_inside(*function).returns, [](const Node* exit) {
                                 return exit->child(Role::value).exists();
                               });
                      });
             });
}

}  // namespace husk::audit
