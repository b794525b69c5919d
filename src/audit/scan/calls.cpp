// The Evaluator's rules for calls: of scanned functions, of the standard library, and of methods.
#include "audit/scan/evaluator.hpp"

namespace husk::audit {
namespace {

constexpr std::string_view unresolved = "can't be resolved to a function in the scanned code";

/// Whether the function could change a list that it gets through this parameter.
bool may_change(const Node& parameter) {
  const NodeSpan uses = module_of(parameter).names[parameter.text];
  for (auto at = std::ranges::lower_bound(uses, parameter.parent);
       at != uses.end() && *at < parameter.parent->end; ++at) {
    if (use_of(**at) != Use::reads) return true;
  }
  return false;
}

/// SQLAlchemy quotes a name unless it is told not to.
bool is_unquoted_name(const Node& call) {
  const auto is_false = [](const Node& node) { return node.kind == Kind::scalar && node.text == "False"; };
  if (is_false(argument(call, -1, {"quote"}))) return true;
  if (last_name(call) == "quoted_name") return is_false(argument(call, 1, {"quote"}));
  const Node& literal = argument(call, 2, {"is_literal"});
  return last_name(call) == "column" && literal.exists() && !is_false(literal);
}

/// Whether it only raises or passes, as a method does that subclasses have to provide.
bool is_abstract(const Node& function) {
  return function.kind == Kind::function && scope_inside(function).returns.empty() &&
         !scope_inside(function).yields;
}

}  // namespace

const Node& argument_for(const Node& parameter, const Target& function, const Node& call) {
  int position = function.bound ? -1 : 0;
  for (const Node* earlier : function.node->children(Kind::parameter))
    position += earlier < &parameter ? 1 : 0;
  if (parameter.role == Role::positional_only) return argument(call, position);
  return argument(call, parameter.role == Role::positional ? position : -1, {parameter.text});
}

Value Evaluator::call_result(const Node& call) {
  const Targets callees = resolver_.targets(call.child(Role::callee));
  if (callees.external().starts_with("sqlalchemy.") && is_unquoted_name(call))
    return library_result(LibraryCall::raw, call);
  if (const LibraryCall kind = library_call(callees.external()); kind != LibraryCall::unknown) {
    Value value = library_result(kind, call);
    value.from_psycopg |= callees.external().starts_with("psycopg");
    return value;
  }
  if (auto known = standard_call(callees.external(), call)) return *known;
  const auto is_function = [](const Target& callee) { return callee.is == Target::Is::function; };
  if (std::ranges::none_of(callees.known, is_function)) {
    if (auto known = method_call(call)) return *known;
  }
  Value value;
  bool followed = false;
  for (const Target& callee : callees.known) {
    if (callee.is == Target::Is::class_object) {
      value.merge(Value::foreign(call, "makes an object whose text can't be followed"));
    } else if (!is_function(callee)) {
      value.merge(Value::foreign(call, unresolved));
    } else if (!is_abstract(*callee.node) || !is_plain_function(*callee.node)) {
      const Node& result = callee.node->kind == Kind::lambda ? callee.node->child(Role::body) : *callee.node;
      value.merge(substitute(value_of(result), callee, call));
      followed = true;
    }
  }
  if (callees.unknown || !followed) value.merge(Value::foreign(call, unresolved));
  // `column.op(text)(value)` is a raw fragment, whatever the column is.
  if (const Node& maker = call.child(Role::callee);
      maker.kind == Kind::call && statement_method(last_name(maker)) == LibraryCall::raw) {
    value.merge(fragments_in(maker));
  }
  // Whoever's text() this is, it doesn't undo a concatenation.
  if (last_name(call) == "text") value.merge(value_of(argument(call, 0)).as(0));
  return value;
}

Value Evaluator::returned_by(const Node& function) {
  if (!is_plain_function(function))
    return Value::foreign(function, "has a decorator that may change its result");
  if (is_abstract(function) || scope_inside(function).yields)
    return Value::foreign(function, "returns no text itself");
  Value value;
  for (const Node* exit : scope_inside(function).returns) {
    const Node& result = exit->child(Role::value);
    value.merge(result.exists() ? value_of(result) : Value::of(shape::scalar));
  }
  if (value.may_be(shape::changeable) && has_decorator(function, {"cache", "lru_cache", "cached_property"})) {
    value.doubt({&function, "returns one container to all its callers"});
  }
  return value;
}

std::optional<Value> Evaluator::returned_part(const Node& source, std::size_t index, std::size_t count) {
  const Node& call = source.kind == Kind::await ? source.child(Role::value) : source;
  if (call.kind != Kind::call) return std::nullopt;
  const Targets callees = resolver_.targets(call.child(Role::callee));
  if (callees.unknown) return std::nullopt;
  Value value;
  for (const Target& callee : callees.known) {
    if (callee.is != Target::Is::function || !is_plain_function(*callee.node)) return std::nullopt;
    const Scope& body = scope_inside(*callee.node);
    if (body.yields || body.returns.empty()) return std::nullopt;
    for (const Node* exit : body.returns) {
      const Node& result = exit->child(Role::value);
      const Nodes parts = result.children();
      if (result.kind != Kind::tuple || parts.size() != count || !result.children(Kind::starred).empty())
        return std::nullopt;
      value.merge(substitute(value_of(*parts[index]), callee, call).stored(*parts[index]));
    }
  }
  return value.as(value.shapes | shape::tuple).element();
}

Value Evaluator::substitute(const Value& inside, const Target& function, const Node& call) {
  Value value = inside;
  value.inputs.clear();
  unsigned shapes = 0;
  for (const Input& input : inside.inputs) {
    const Node& parameter = *input.parameter;
    if (parameter.parent != function.node) {
      value.inputs.push_back(input);
      continue;
    }
    const Node& passed = argument_for(parameter, function, call);
    const Node& fallback = parameter.child(Role::default_value);
    const bool is_receiver = function.bound && &parameter == function.node + 1;
    Value given = is_receiver         ? Value::foreign(parameter)
                  : passed.exists()   ? value_of(passed)
                  : fallback.exists() ? value_of(fallback).settled()
                                      : Value::foreign(parameter, "is a parameter");
    if (given.may_be(shape::changeable) && may_change(parameter)) {
      given.doubt({&parameter, "may be changed by the function"});
    }
    shapes |= input.spliced ? 0 : given.shapes;
    value.merge((input.spliced ? given.spliced(*input.entry) : given).as(0));
  }
  if (inside.may_be(shape::any)) value.shapes |= shapes;
  return value;
}

std::optional<Value> Evaluator::standard_call(std::string_view dotted, const Node& call) {
  const Node& first = argument(call, 0);
  // Counts number placeholders, as in `$1, $2`, and can't hold text.
  if (dotted == "builtins.len") return Value::of(shape::scalar);
  if (dotted == "builtins.range") return Value::of(shape::tuple);
  if (among(dotted, {"builtins.str", "string.Template", "textwrap.dedent", "inspect.cleandoc"}) &&
      first.exists()) {
    Value value = value_of(first);
    if (value.may_be(shape::statement))
      value.doubt({&first, "is a statement object that is turned into text"});
    return value.as(shape::text);
  }
  if (dotted == "itertools.repeat") return value_of(first).stored(first).as(shape::list);
  if (among(dotted, {"builtins.list", "builtins.set", "builtins.sorted", "builtins.reversed",
                     "builtins.enumerate", "builtins.tuple", "builtins.frozenset"})) {
    Value value =
        Value::of(among(dotted, {"builtins.tuple", "builtins.frozenset"}) ? shape::tuple : shape::list);
    if (call.children().size() > 1) value.merge(value_of(first).iterated().stored(first));
    return value;
  }
  if (among(dotted, {"builtins.filter", "builtins.map"}) && call.children().size() == 3) {
    const Node& items = argument(call, 1);
    if (dotted == "builtins.filter") return value_of(items).iterated().stored(items).as(shape::list);
    if (first.kind == Kind::lambda && value_of(first.child(Role::body)).constant())
      return value_of(first.child(Role::body)).stored(first).as(shape::list);
    if (resolver_.targets(first).external() == "builtins.str")
      return value_of(items).iterated().stored(items).spliced(items).as(shape::list);
  }
  if (dotted == "builtins.dict") {
    Value value = Value::of(shape::dict);
    for (const Node* part : call.children()) {
      if (part->role == Role::callee) continue;
      const bool named = part->kind == Kind::keyword && !part->text.empty();
      const Value held = value_of(part->kind == Kind::keyword ? part->child(Role::value) : *part);
      value.merge((named ? held : held.element()).stored(*part));
      value.loose_keys |= !named && !held.constant();
    }
    return value;
  }
  return std::nullopt;
}

Value Evaluator::spliced_arguments(const Node& call, bool composing) {
  Value value;
  for (const Node* part : call.children()) {
    if (part->role == Role::callee) continue;
    const Node& given = among(part->kind, {Kind::keyword, Kind::starred}) ? part->child(Role::value) : *part;
    Value piece = value_of(given);
    if (last_name(call) == "join" && piece.is(shape::dict)) piece = piece.iterated();
    if (composing) piece.shapes &= ~shape::statement;
    value.merge(piece.spliced(given));
  }
  return value.as(0);
}

std::optional<Value> Evaluator::method_call(const Node& call) {
  const Node& method = call.child(Role::callee);
  if (method.kind != Kind::attribute) return std::nullopt;
  if (is_table_method(call)) return library_result(LibraryCall::builds, call);
  const std::string_view name = method.text;
  Value value = value_of(method.child(Role::value));
  if (value.shapes == 0) return value;
  if (value.is(shape::statement)) {
    // psycopg's join takes pieces of text, and SQLAlchemy's takes a table.
    const bool composes = name == "format" || (name == "join" && value.from_psycopg);
    const LibraryCall kind = statement_method(name);
    if (name == "as_string") return value.as(shape::text);
    if (!composes && kind == LibraryCall::unknown) {
      if (value.constant()) return std::nullopt;
      value.merge(Value::foreign(call, unresolved));
      return value;
    }
    value.merge(composes || kind == LibraryCall::raw ? spliced_arguments(call, true)
                                                     : library_result(kind, call));
    return value;
  }
  if (value.may_be(shape::statement) && value.settled().level == Level::spliced) return value;
  if (value.may_be(shape::statement)) value.doubt({&method, "may be called on a statement object"});
  if (among(name, {"format", "format_map", "substitute", "safe_substitute", "replace", "ljust", "rjust",
                   "center"}) ||
      (name == "join" && !value.may_be(shape::any))) {
    value.merge(spliced_arguments(call, false));
    return value.as(shape::text);
  }
  if (among(name, {"strip", "lstrip", "rstrip", "lower", "upper", "title", "capitalize", "removeprefix",
                   "removesuffix", "encode", "decode", "expandtabs"})) {
    return value.as(shape::text);
  }
  if (among(name, {"split", "rsplit", "splitlines", "partition", "rpartition"})) return value.as(shape::list);
  if (value.is(shape::container)) {
    if (name == "copy") return value;
    if (name == "keys") return value.iterated().as(shape::list);
    if (among(name, {"values", "items"})) return value.as(shape::list);
    if (among(name, {"get", "pop"})) {
      value = value.element();
      if (const Node& fallback = argument(call, 1, {"default"}); fallback.exists())
        value.merge(value_of(fallback));
      return value;
    }
  }
  return std::nullopt;
}

}  // namespace husk::audit
