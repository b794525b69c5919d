#include "audit/scan/indirect.hpp"

namespace husk::audit {
namespace {

bool passes_arguments_on(const Node& call) {
  return among(last_name(call), {"partial", "to_thread", "run_in_executor", "run_in_threadpool", "run_sync",
                                 "sync_to_async", "database_sync_to_async", "submit", "map", "Thread"});
}

/// The SQL among the arguments that a call passes on to `function`, which is one of them.
const Node& passed_on(const Node& call, const Node& function, const Sink& sink) {
  if (function.kind == Kind::keyword) {
    const Node& packed = argument(call, -1, {"args"});
    const Nodes parts = packed.children();
    const auto index = static_cast<std::size_t>(sink.position);
    return among(packed.kind, {Kind::tuple, Kind::list}) && index < parts.size() ? *parts[index] : packed;
  }
  const Nodes given = call.children(Role::argument);
  const int skipped = static_cast<int>(std::ranges::find(given, &function) - given.begin()) + 1;
  return argument(call, sink.position < 0 ? -1 : skipped + sink.position, sink.keywords);
}

/// The variable that `value` is assigned to, alone or as one of several. Missing if there is none.
const Node& variable_for(const Node& value) {
  const bool in_tuple = value.parent->kind == Kind::tuple;
  const Node& whole = in_tuple ? *value.parent : value;
  const Node* target = &whole.parent->child(Role::target);
  if (!target->exists() || &assigned_value(*target) != &whole) return *value.absent;
  if (in_tuple) {
    const Nodes values = whole.children();
    const Nodes targets = target->children();
    if (target->kind != Kind::tuple || targets.size() != values.size()) return *value.absent;
    target = targets[static_cast<std::size_t>(std::ranges::find(values, &value) - values.begin())];
  }
  return target->kind == Kind::store ? *target : *value.absent;
}

}  // namespace

std::vector<IndirectCall> indirect_calls(const Node& mention, const Sink& sink) {
  std::vector<IndirectCall> found;
  std::set<const Node*> variables;
  std::vector<std::pair<const Node*, const Node*>> waiting{{&mention, nullptr}};
  while (!waiting.empty()) {
    auto [node, carrier] = waiting.back();
    waiting.pop_back();
    const Node& user = *node->parent;
    if (node->role == Role::callee) {
      found.push_back({&user, &argument(user, sink.position, sink.keywords), carrier});
    } else if (among(user.kind, {Kind::conditional, Kind::either})) {
      if (node->role != Role::test) waiting.emplace_back(&user, carrier);
    } else if (node->role == Role::argument ||
               (user.kind == Kind::keyword && user.parent->kind == Kind::call)) {
      const Node& function = node->role == Role::argument ? *node : user;
      const Node& call = *function.parent;
      if (!passes_arguments_on(call)) carrier = &call;
      if (const Node& sql = passed_on(call, function, sink); sql.exists()) {
        found.push_back({&call, &sql, carrier});
      } else {
        waiting.emplace_back(&call, carrier);
      }
    } else if (const Node& variable = variable_for(*node);
               variable.exists() && variables.insert(&variable).second) {
      const NodeSpan reads = module_of(variable).names[variable.text];
      const Node& owner = *variable.scope->node;
      for (auto at = std::ranges::lower_bound(reads, &owner); at != reads.end() && *at < owner.end; ++at) {
        if (std::ranges::count(bindings_of(**at).nodes, &variable) > 0) waiting.emplace_back(*at, carrier);
      }
    }
  }
  return found;
}

}  // namespace husk::audit
