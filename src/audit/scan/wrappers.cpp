// The Search's rules for scanned functions that take SQL, or that only have a sink's name.
#include <utility>

#include "audit/scan/naming.hpp"
#include "audit/scan/search.hpp"

namespace husk::audit {
namespace {

/// The definition whose name a call of this function has: for `__init__`, its class.
const Node* called_as(const Node& function) {
  const Node& owner = *function.scope->node;
  return function.text == "__init__" && owner.kind == Kind::class_def ? &owner : &function;
}

}  // namespace

/// A call of a scanned function that has a sink's name and is no wrapper. It is judged as that sink only if
/// something says that the function takes SQL.
void Search::check_namesake(const Sink& sink, const Node& call) {
  const Node& callee = call.child(Role::callee);
  for (const Target& target : resolver_.targets(callee).known) {
    const bool is_class = target.is == Target::Is::class_object;
    const NodeSpan constructors = is_class ? scope_inside(*target.node).bindings["__init__"] : NodeSpan();
    const Target function =
        constructors.empty() ? target : Target{Target::Is::function, constructors[0], {}, false, true};
    if (const auto wrapper = wrappers_.find(function.node);
        wrapper != wrappers_.end() && findings_.contains(&call))
      continue;
    const Nodes parameters = function.node->children(Kind::parameter);
    const auto named = std::ranges::find_if(
        parameters, [&](const Node* parameter) { return is_surely_named_for_sql(callee, *parameter); });
    const Node& sql = named != parameters.end() ? argument_for(**named, function, call)
                                                : argument(call, sink.position, sink.keywords);
    if (!sql.exists() || sql.kind == Kind::scalar || sink.evidence == Sink::Name::fragment) continue;
    const Value value = evaluator_.evaluate(sql);
    if (named != parameters.end() || shows_sql(value)) {
      record(call, sql, value, true);
    } else if (has_untraced_site(*function.node)) {
      check_arguments(sink, call);
    }
  }
}

/// Whether it runs SQL that may come from its arguments in a way that can't be followed.
bool Search::has_untraced_site(const Node& function) const {
  return std::any_of(direct_.lower_bound(&function), direct_.lower_bound(function.end),
                     [&](const Node* call) {
                       return findings_.at(call).confident && findings_.at(call).sql.level == Level::foreign;
                     });
}

void Search::check_wrappers() {
  while (!waiting_.empty()) {
    const Nodes wrappers = std::exchange(waiting_, {});
    std::vector<std::string_view> names(wrappers.size());
    std::ranges::transform(wrappers, names.begin(),
                           [](const Node* wrapper) { return called_as(*wrapper)->text; });
    project_.prefetch_callers(names);
    for (const Node* wrapper : wrappers) check_callers(*wrapper);
  }
}

Search::Callers& Search::callers_of(std::string_view name) {
  const auto [entry, added] = callers_.try_emplace(name);
  if (!added) return entry->second;
  for (const Node* call : calls_named(name)) {
    const Node& callee = call->child(Role::callee);
    const Targets callees = resolver_.targets(callee);
    for (const Target& target : callees.known) entry->second.by_definition[target.node].push_back(call);
    if (callees.unknown && callee.kind == Kind::attribute &&
        (!direct_.contains(call) || unplaced_.contains(call)) &&
        std::ranges::count(callees.known, Target::Is::function, &Target::is) == 0) {
      entry->second.unresolved.push_back(call);
    }
  }
  return entry->second;
}

void Search::check_callers(const Node& wrapper) {
  if (cancel_.cancelled()) throw Cancelled();
  const Node& named = *called_as(wrapper);
  if (&named != &wrapper) {
    for (const Node* call : callers_of(named.text).by_definition[&named])
      check_wrapper({.is = Target::Is::function, .node = &wrapper, .bound = true}, *call, Match::certain);
  }
  Callers& callers = callers_of(wrapper.text);
  for (const Node* call : callers.by_definition[&wrapper]) {
    const Targets callees = resolver_.targets(call->child(Role::callee));
    check_wrapper(*std::ranges::find(callees.known, &wrapper, &Target::node), *call, Match::certain);
  }
  // Trying each call against each of many wrappers would take time that grows with their square.
  constexpr std::size_t most_namesakes = 16;
  if (callers.unresolved.empty()) return;
  callers.tried.insert(&wrapper);
  if (callers.tried.size() > most_namesakes) {
    for (const Node* call : std::exchange(callers.unresolved, {})) {
      if (const auto found = findings_.find(call); found != findings_.end())
        found->second.sql.doubt({call, "may mean any of too many wrappers to follow"});
    }
    return;
  }
  const bool is_method = wrapper.scope->node->kind == Kind::class_def;
  const Target function{.is = Target::Is::function,
                        .node = &wrapper,
                        .bound = is_method && !has_decorator(wrapper, {"staticmethod"})};
  const Match match = is_method && is_only_function_named(wrapper) ? Match::likely : Match::by_name;
  for (const Node* call : callers.unresolved) check_wrapper(function, *call, match);
}

void Search::check_wrapper(const Target& function, const Node& call, Match match) {
  const Node& wrapper = *function.node;
  const Finding inside = wrappers_.at(&wrapper);
  const bool certain = match == Match::certain;
  const auto whole = std::ranges::find_if(inside.sql.inputs, [&](const Input& input) {
    return !input.spliced && input.parameter->parent == &wrapper;
  });
  const Node& sql = argument_for(*whole->parameter, function, call);
  if (!sql.exists() && (!certain || !whole->parameter->child(Role::default_value).exists())) return;
  // As a sink in its own right, the call has been judged by this argument already.
  if (direct_.contains(&call) && &sql == &argument(call, 0)) return;
  const bool reads_as_sql = sql.exists() && evaluator_.evaluate(sql).reads_as_sql;
  if (match == Match::by_name && !reads_as_sql) return;
  Value value = evaluator_.evaluate_for_call(inside.sql, function, call);
  if (!is_plain_function(wrapper)) value.doubt({&wrapper, "has a decorator that may change its arguments"});
  // Where nothing says that the wrapper takes SQL, or that this is SQL, the trail goes on without a site.
  if (!inside.confident && !reads_as_sql && value.settled().level != Level::spliced)
    return note_wrappers(value, false);
  record(call, sql, value, reads_as_sql || (certain && inside.confident));
}

/// A scanned function that has a sink's name may splice its other arguments into the SQL.
void Search::add_splices_inside(const Node& call) {
  const Targets callees = resolver_.targets(call.child(Role::callee));
  for (const Target& callee : callees.known) {
    if (const auto found = splices_.find(callee.node); found != splices_.end())
      findings_.at(&call).sql.merge(evaluator_.evaluate_for_call(found->second, callee, call));
  }
}

bool Search::is_only_function_named(const Node& function) {
  if (among(function.text,
            {"get", "add", "update", "insert", "append", "pop", "remove", "write", "format"})) {
    return false;  // Built-in types have these too.
  }
  return std::ranges::all_of(project_.calling(function.text).modules, [&](const Module* module) {
    return std::ranges::all_of(module->functions[function.text],
                               [&](const Node* other) { return wrappers_.contains(other); });
  });
}

void Search::note_wrappers(const Value& value, bool confident) {
  for (const Input& input : value.inputs) {
    const Node& function = *input.parameter->parent;
    if (function.kind != Kind::function) continue;
    if (input.spliced) {
      splices_[&function].merge({.inputs = {input}});
      continue;
    }
    Finding& wrapper = wrappers_[&function];
    const bool surer = confident && !std::exchange(wrapper.confident, true);
    if (wrapper.sql.merge(value) || surer) waiting_.push_back(&function);
  }
}

}  // namespace husk::audit
