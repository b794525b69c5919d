#include "audit/scan/handovers.hpp"

#include "audit/scan/evaluator.hpp"
#include "audit/scan/naming.hpp"
#include "text/strings.hpp"

namespace husk::audit {
namespace {

bool joins_arguments(std::string_view name) {
  return among(name, {"format", "format_map", "substitute", "safe_substitute", "join", "replace"});
}

/// Calls whose result has the text of their arguments, or of the object that they are called on.
bool passes_text_on(std::string_view name) {
  return joins_arguments(name) ||
         among(name,
               {"str",          "dedent", "Template", "cleandoc", "text",  "SQL",    "Literal", "Composed",
                "bindparams",   "strip",  "lstrip",   "rstrip",   "lower", "upper",  "encode",  "decode",
                "removesuffix", "split",  "list",     "tuple",    "dict",  "sorted", "zip",     "enumerate"});
}

/// Whether a call only shows or inspects what it gets, as a logger, an exception and an assertion do.
bool only_looks(const Node& call) {
  const std::string name = text::lower(last_name(call));
  const std::string spelling = text::lower(describe(call.child(Role::callee)));
  const auto is_for_output = [](std::string_view word) {
    return among(word, {"logger", "logging", "stdout", "stderr", "hashlib", "re"});
  };
  return call.parent->kind == Kind::jump || name.starts_with("assert") || name.ends_with("error") ||
         name.ends_with("exception") || std::ranges::any_of(text::split(spelling, "._"), is_for_output) ||
         among<std::string_view>(
             name, {"log",        "trace",    "debug", "info",  "warn",   "warning",  "critical",
                    "print",      "pprint",   "echo",  "secho", "len",    "repr",     "isinstance",
                    "startswith", "endswith", "hash",  "match", "search", "fullmatch"});
}

class Follower {
 public:
  Follower(Project& project, Resolver& resolver, const std::function<bool(const Handover&)>& holds)
      : project_(project), resolver_(resolver), holds_(holds) {}

  std::vector<Handover> run(const Nodes& origins) {
    for (const Node* origin : origins) {
      go_to(*origin, {.origin = origin});
      while (!waiting_.empty()) {
        const Handover at = waiting_.back();
        waiting_.pop_back();
        step(*at.argument, at);
      }
    }
    return std::move(found_);
  }

 private:
  void go_to(const Node& node, Handover state) {
    state.argument = &node;
    if (seen_.emplace(&node, state.joined).second) waiting_.push_back(state);
  }

  void go_to_each(NodeSpan nodes, const Handover& state) {
    for (const Node* node : nodes) go_to(*node, state);
  }

  static Handover joined(Handover state) {
    state.joined = true;
    return state;
  }

  static Handover contained(Handover state, int more = 1) {
    state.containers = std::max(state.containers + more, 0);
    return state;
  }

  void step(const Node& node, const Handover& state) {
    const Node& user = *node.parent;
    if (among(node.role, {Role::test, Role::index, Role::key, Role::callee})) return;
    switch (user.kind) {
      case Kind::binary:
      case Kind::f_string: return go_to(user, joined(state));
      case Kind::list:
      case Kind::tuple:
      case Kind::dict:
      case Kind::list_comprehension:
      case Kind::dict_comprehension:
      case Kind::generator: return go_to(user, contained(state));
      case Kind::subscript:
        // A table of templates is common. Text that is finished is more often one entry among others.
        if (!state.joined || state.containers == 0) go_to(user, contained(state, -1));
        return;
      case Kind::walrus: bind(user.child(Role::target), state); [[fallthrough]];
      case Kind::formatted:
      case Kind::conditional:
      case Kind::either:
      case Kind::starred:
      case Kind::await: return go_to(user, state);
      case Kind::attribute:
        if (user.role != Role::callee) return;
        if (user.text == "get" && !state.joined) return go_to(*user.parent, contained(state, -1));
        if (passes_text_on(user.text) || among(user.text, {"items", "values"}))
          go_to(*user.parent, joins_arguments(user.text) ? joined(state) : state);
        return;
      case Kind::augmented: return bind(user.child(Role::target), joined(state));
      case Kind::assign:
      case Kind::annotated:
        for (const Node* target : user.children(Role::target)) bind(*target, state);
        return;
      case Kind::for_loop:
      case Kind::comprehension:
        if (node.role == Role::iter) bind(user.child(Role::target), contained(state, -1));
        return;
      case Kind::parameter: return bind(user, state);
      case Kind::return_value:
        if (state.containers < 2) leave(*user.scope->node, state);
        return;
      case Kind::keyword:
        // Text can't be spread with `**`, so that is another part of a result.
        if (!user.text.empty() || state.containers > 0) hand_to(*user.parent, node, state);
        return;
      case Kind::call: return hand_to(user, node, state);
      default: return;
    }
  }

  void hand_to(const Node& call, const Node& argument, Handover state) {
    if (call.kind != Kind::call) return;
    const Node& callee = call.child(Role::callee);
    const std::string_view name = last_name(call);
    if (passes_text_on(name)) {
      state = contained(state, name == "join" ? -1 : name == "dict" && argument.parent != &call ? 1 : 0);
      return go_to(call, joins_arguments(name) ? joined(state) : state);
    }
    if (callee.kind == Kind::attribute &&
        among(name, {"append", "extend", "insert", "add", "setdefault", "update"})) {
      bind(callee.child(Role::value), contained(state));
      // `db.insert(sql)` and `db.update(sql)` are common ways to run it.
      if (!is_named_for_database(callee) &&
          (state.containers > 0 || !among(name, {"insert", "update"}) || call.children().size() > 2))
        return;
    }
    state.call = &call;
    if (only_looks(call) || !holds_(state)) return;
    found_.push_back(state);
    for (const Target& function : resolver_.targets(callee).known) {
      if (function.is != Target::Is::function) continue;
      for (const Node* parameter : function.node->children(Kind::parameter)) {
        state.parameter = parameter;
        if (&argument_for(*parameter, function, call) == &argument) bind(*parameter, state);
      }
    }
  }

  void leave(const Node& function, const Handover& state) {
    if (function.kind != Kind::function) return;
    if (is_property(function)) return go_to_reads(function, nullptr, state);
    if (!seen_.emplace(&function, state.joined).second) return;
    for (const Spelling& spelling : project_.spellings(function.text, project_.calling(function.text))) {
      for (const Node* call : spelling.module->calls[spelling.name]) {
        const Targets callees = resolver_.targets(call->child(Role::callee));
        if (std::ranges::count(callees.known, &function, &Target::node) > 0) go_to(*call, state);
      }
    }
  }

  void bind(const Node& target, const Handover& state) {
    if (among(target.kind, {Kind::tuple, Kind::list, Kind::starred})) {
      for (const Node* part : target.children()) bind(*part, contained(state, -1));
    } else if (among(target.kind, {Kind::set_item, Kind::subscript})) {
      bind(target.child(Role::value), contained(state));
    } else if (among(target.kind, {Kind::attribute, Kind::set_attribute})) {
      go_to_reads(target, nullptr, state);
    } else if (among(target.kind, {Kind::name, Kind::store, Kind::parameter})) {
      const bool global = target.scope->globals.contains(target.text);
      const Scope& scope = global ? module_of(target).top() : *target.scope;
      go_to_reads(target, scope.node, state);
    }
  }

  /// `owner` is the module, class or function that has the variable. An attribute has none.
  void go_to_reads(const Node& variable, const Node* owner, const Handover& state) {
    const std::string_view name = variable.text;
    if (!followed_.emplace(owner, name, state.joined).second) return;
    if (owner != nullptr) {
      const NodeSpan reads = module_of(variable).names[name];
      go_to_each({std::ranges::lower_bound(reads, owner), std::ranges::lower_bound(reads, owner->end)},
                 state);
      if (among(owner->kind, {Kind::module, Kind::class_def})) go_to_reads(variable, nullptr, state);
      return;
    }
    for (const Module* module : project_.mentioning(name).modules) {
      for (const Node* read : module->attributes[name]) {
        if (read->role != Role::callee && !resolver_.lookup(*read).bindings.empty()) go_to(*read, state);
      }
      for (const Node* alias : module->imports[name]) go_to_each(module->names[alias->text], state);
      if (!module->star_imports.empty()) go_to_each(module->names[name], state);
    }
  }

  Project& project_;
  Resolver& resolver_;
  const std::function<bool(const Handover&)>& holds_;
  std::vector<Handover> waiting_;
  std::vector<Handover> found_;
  std::set<std::pair<const Node*, bool>> seen_;
  std::set<std::tuple<const Node*, std::string_view, bool>> followed_;
};

}  // namespace

std::vector<Handover> follow(Project& project, Resolver& resolver, const Nodes& origins,
                             const std::function<bool(const Handover&)>& holds) {
  return Follower(project, resolver, holds).run(origins);
}

}  // namespace husk::audit
