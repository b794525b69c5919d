#include "audit/scan/flow.hpp"

namespace husk::audit {
namespace {

/// Walks backwards from a read. A function that returns true has found the name bound on every path.
class Reach {
 public:
  Reach(NodeSpan bindings, Nodes& found, std::size_t most)
      : bindings_(bindings), found_(found), most_(most) {}

  bool from(const Node& read, const Node& top) {
    for (const Node* at = &read; at != &top && at->kind != Kind::module; at = at->parent) {
      const Node& owner = *at->parent;
      if (at->is_statement()) {
        if (back_from(at, owner, at->role) || leave_block(owner, *at)) return true;
      } else if (among(at->kind, {Kind::handler, Kind::match_case})) {
        add(&owner, at);
      } else if (owner.kind == Kind::while_loop) {
        add(&owner, owner.end);
      } else if (owner.is_statement() || owner.kind == Kind::match_case) {
        // These bind their targets only after they have evaluated the rest.
        const bool late = among(owner.kind, {Kind::assign, Kind::augmented, Kind::annotated, Kind::for_loop});
        add_header(owner, late && (at->role != Role::target || at == &read));
      }
    }
    return false;
  }

 private:
  [[nodiscard]] bool full() const { return found_.size() > most_; }

  /// Returns whether any of them is more than a walrus, which may be skipped.
  bool add(const Node* first, const Node* end, bool walrus_only = false) {
    bool certain = false;
    for (auto at = std::ranges::lower_bound(bindings_, first); at != bindings_.end() && *at < end && !full();
         ++at) {
      const bool walrus = (*at)->parent->kind == Kind::walrus;
      if (walrus || !walrus_only) found_.push_back(*at);
      certain |= !walrus;
    }
    return certain;
  }

  bool add_header(const Node& owner, bool walrus_only = false) {
    const Node* end = &owner + 1;
    while (end < owner.end && !end->is_statement() && end->kind != Kind::match_case) end = end->end;
    return add(&owner + 1, end, walrus_only);
  }

  bool leave_block(const Node& owner, const Node& statement) {
    if (owner.kind == Kind::for_loop && statement.role == Role::body && add_header(owner)) return true;
    if (among(owner.kind, {Kind::for_loop, Kind::while_loop})) {
      add(&owner, owner.end);
    } else if (owner.kind != Kind::try_block) {
      add_header(owner);
    } else if (statement.role == Role::orelse) {
      return through_block(owner, Role::body);
    } else if (statement.role == Role::finalbody) {
      add(&owner, &statement);
    }
    return false;
  }

  bool back_from(const Node* end, const Node& owner, Role block) {
    while (true) {
      const auto after = std::ranges::lower_bound(bindings_, end);
      if (full() || after == bindings_.begin() || after[-1] <= &owner) return false;
      const Node* statement = after[-1];
      while (statement->parent != &owner) statement = statement->parent;
      if (statement->role != block) return false;
      if (through(*statement)) return true;
      end = statement;
    }
  }

  bool through_block(const Node& owner, Role block) {
    const Nodes statements = owner.children(block);
    if (statements.empty()) return false;
    // What a jump carries along is found at its loop, handler or `finally`.
    return among(statements.back()->kind, {Kind::jump, Kind::return_value}) ||
           back_from(statements.back()->end, owner, block);
  }

  bool through_try(const Node& statement) {
    if (through_block(statement, Role::finalbody)) return true;
    bool bound = through_block(statement, Role::orelse) || through_block(statement, Role::body);
    for (const Node* handler : statement.children(Kind::handler)) {
      if (through_block(*handler, Role::body)) continue;
      add(&statement, handler);
      add_header(*handler);
      bound = false;
    }
    return bound;
  }

  bool through(const Node& statement) {
    if (statement.kind == Kind::try_block) return through_try(statement);
    if (statement.kind == Kind::if_block) {
      const bool then = through_block(statement, Role::body);
      const bool otherwise = through_block(statement, Role::orelse);
      add_header(statement);
      return then && otherwise;
    }
    // A loop or a match may skip its body, and a context manager may swallow an exception.
    return add(&statement, statement.end) &&
           (among(statement.kind,
                  {Kind::assign, Kind::augmented, Kind::import, Kind::function, Kind::class_def}) ||
            (statement.kind == Kind::annotated && statement.child(Role::value).exists()));
  }

  NodeSpan bindings_;
  Nodes& found_;
  std::size_t most_;
};

bool is_comprehension(const Node& node) {
  return among(node.kind, {Kind::list_comprehension, Kind::dict_comprehension, Kind::generator});
}

void add_loop_variables(const Node& comprehension, const Node& read, Nodes& found) {
  const Nodes loops = comprehension.children(Kind::comprehension);
  if (loops.empty() || loops.front()->child(Role::iter).holds(read)) return;
  for (const Node* loop : loops) {
    const Node& target = loop->child(Role::target);
    for (const Node* node = &target; node < target.end; ++node) {
      if (node->kind == Kind::store && node->text == read.text) found.push_back(node);
    }
  }
}

Use use_by_method(const Node& method) {
  if (method.role != Role::callee) return Use::escapes;
  if (among(method.text, {"append", "extend", "insert", "add", "update", "setdefault"})) return Use::adds;
  // Taking away and reordering bring in no new text.
  return among(method.text, {"get", "keys", "values", "items", "copy", "index", "count", "pop", "remove",
                             "discard", "clear", "sort", "reverse"})
             ? Use::reads
             : Use::escapes;
}

Use use_as_argument(const Node& call) {
  const Node& callee = call.child(Role::callee);
  if (callee.kind == Kind::attribute) {
    const bool on_literal = callee.child(Role::value).kind == Kind::string;
    return on_literal && among(callee.text, {"join", "format", "format_map"}) ? Use::reads : Use::escapes;
  }
  const bool builtin =
      callee.kind == Kind::name && module_of(call).star_imports.empty() &&
      among(callee.text, {"len", "list", "tuple", "set", "frozenset", "dict", "sorted", "reversed",
                          "enumerate", "zip", "str", "repr", "print", "any", "all", "bool"}) &&
      bindings_of(callee).nodes.empty();
  return builtin ? Use::reads : Use::escapes;
}

}  // namespace

Bindings bindings_of(const Node& read, std::size_t most) {
  Bindings found;
  const std::string_view name = read.text;
  const Node* at = &read;
  bool in_comprehension = false;
  for (const Scope* scope = read.scope; scope != nullptr; scope = scope->outer) {
    const std::size_t known = found.nodes.size();
    for (; at != scope->node && at->kind != Kind::module; at = at->parent) {
      if (!is_comprehension(*at)) continue;
      in_comprehension = true;
      add_loop_variables(*at, read, found.nodes);
      if (found.nodes.size() > known) return found;
    }
    const bool is_class = scope->node->kind == Kind::class_def;
    if (is_class && scope != read.scope) continue;
    if (scope->globals.contains(name)) scope = &scope->module->top();
    const NodeSpan own = scope->bindings[name];
    found.global = scope->outer == nullptr;
    if (own.empty() && !found.global) continue;
    bool bound = false;
    if (scope == read.scope && scope->node->kind != Kind::lambda && !is_deferred(read)) {
      bound = Reach(own, found.nodes, most).from(read, *scope->node);
    } else {
      found.nodes.insert(found.nodes.end(), own.begin(), own.end());
    }
    const NodeSpan remote = scope->remote_bindings[name];
    found.nodes.insert(found.nodes.end(), remote.begin(), remote.end());
    if (found.nodes.size() > most) return {.too_many = true};
    // A class body falls back on the names outside it, and its comprehensions see only those.
    if (!is_class || (bound && !in_comprehension)) break;
  }
  std::ranges::sort(found.nodes);
  found.nodes.erase(std::unique(found.nodes.begin(), found.nodes.end()), found.nodes.end());
  return found;
}

Use use_of(const Node& read) {
  const Node& user = *read.parent;
  if (among(read.role, {Role::test, Role::iter, Role::spread, Role::index})) return Use::reads;
  switch (user.kind) {
    case Kind::subscript:
    case Kind::binary:
    case Kind::unary:
    case Kind::compare:
    case Kind::formatted:
    case Kind::starred: return Use::reads;
    case Kind::augmented: return read.role == Role::target ? Use::adds : Use::reads;
    case Kind::set_item: return Use::adds;
    case Kind::attribute: return use_by_method(user);
    case Kind::keyword: return user.text.empty() ? Use::reads : Use::escapes;
    case Kind::call: return use_as_argument(user);
    case Kind::either: return user.role == Role::test ? Use::reads : Use::escapes;
    case Kind::return_value: return Use::returns;
    default: return Use::escapes;
  }
}

bool comes_after(const Node& change, const Node& read) {
  const Node* last = &read;
  while (!last->is_statement() && last->kind != Kind::module) last = last->parent;
  for (const Node* at = last; at != read.scope->node && at->kind != Kind::module; at = at->parent) {
    if (among(at->kind, {Kind::for_loop, Kind::while_loop})) last = at;
  }
  return &change >= last->end;
}

}  // namespace husk::audit
