#include "audit/scan/module.hpp"

#include "audit/scan/origins.hpp"

namespace husk::audit {
namespace {

void bind(Module& module, Scope& scope, const Node& node) {
  if (scope.globals.contains(node.text) && scope.outer != nullptr) {
    module.scopes.front().remote_bindings.add(node.text, node);
  } else if (scope.nonlocals.contains(node.text)) {
    for (const Scope* outer = scope.outer; outer != nullptr && outer->outer != nullptr;
         outer = outer->outer) {
      // Every scope is the module's own, and still being built.
      const_cast<Scope*>(outer)->remote_bindings.add(node.text, node);
    }
  } else {
    scope.bindings.add(node.text, node);
    if (scope.node->kind == Kind::class_def) module.members.add(node.text, node);
    if (is_deferred(node)) scope.remote_bindings.add(node.text, node);
  }
}

/// Whether a namespace's dictionary is only looked into.
bool only_read(const Node& dictionary) {
  const Node& user = *dictionary.parent;
  return among(user.kind, {Kind::subscript, Kind::compare}) ||
         (user.kind == Kind::keyword && user.text.empty()) ||
         (user.kind == Kind::binary && user.text == "Mod") ||
         (user.kind == Kind::attribute && among(user.text, {"get", "items", "keys", "values", "copy"}));
}

void index_call(Module& module, const Node& call) {
  const std::string_view name = last_name(call);
  module.calls.add(name, call);
  const Node& first = argument(call, 0);
  const bool builtin = call.child(Role::callee).kind == Kind::name;
  if (among(name, {"setattr", "getattr", "__setattr__"})) {
    const bool bound = name == "__setattr__" && !argument(call, 2).exists();
    const Node& key = argument(call, bound ? 0 : 1);
    if (key.kind == Kind::string) {
      (name == "getattr" ? module.attributes : module.attribute_stores).add(key.text, call);
    } else if (name != "getattr") {
      module.opened.push_back(bound ? &call.child(Role::callee).child(Role::value) : &first);
    }
  } else if (builtin && !only_read(call)) {
    if (name == "vars" && first.exists()) {
      module.opened.push_back(&first);
    } else if (among(name, {"globals", "exec"}) ||
               (among(name, {"vars", "locals"}) && call.scope->outer == nullptr)) {
      module.opens_globals = &call;
    }
  }
}

void index_alias(Module& module, Scope& scope, const Node& alias) {
  const std::string_view original = alias.child(Role::value).text;
  const std::string_view source = alias.parent->text.empty() ? original : alias.parent->text;
  module.uses_sqlalchemy |= source.starts_with("sqlalchemy");
  if (original == "*") {
    module.star_imports.push_back(&alias);
    return;
  }
  module.imports.add(original, alias);
  if (original != alias.text) module.renames.add(original, alias);
  bind(module, scope, alias);
}

void index_node(Module& module, Scope& scope, const Node& node) {
  switch (node.kind) {
    case Kind::global:
    case Kind::nonlocal:
      for (const Node* word : node.children()) {
        (node.kind == Kind::global ? scope.globals : scope.nonlocals).insert(word->text);
      }
      break;
    case Kind::class_def:
      for (const Node* base : node.children(Role::base)) {
        for (const Node* part = base; part < base->end; ++part) module.subclasses.add(part->text, node);
      }
      bind(module, scope, node);
      break;
    case Kind::function: module.functions.add(node.text, node); [[fallthrough]];
    case Kind::parameter: bind(module, scope, node); break;
    case Kind::alias: index_alias(module, scope, node); break;
    case Kind::store:
    case Kind::set_attribute: {
      const bool variable = node.kind == Kind::store;
      const Node& value = assigned_value(node);
      if (among(value.kind, {Kind::name, Kind::attribute}) && value.text != node.text) {
        module.renames.add(value.text, node);
      }
      if (node.parent->kind == Kind::augmented)
        (variable ? module.names : module.attributes).add(node.text, node);
      if (!variable) {
        module.attribute_stores.add(node.text, node);
        if (among(node.text, {"__dict__", "__class__"})) module.opened.push_back(&node.child(Role::value));
      } else if (binder_of(node).kind != Kind::comprehension) {
        bind(module, scope, node);
      }
      break;
    }
    case Kind::name: module.names.add(node.text, node); break;
    case Kind::attribute:
      module.attributes.add(node.text, node);
      if (node.text == "__dict__" && !only_read(node)) module.opened.push_back(&node.child(Role::value));
      break;
    case Kind::call: index_call(module, node); break;
    case Kind::return_value: scope.returns.push_back(&node); break;
    case Kind::yield: scope.yields = true; break;
    default: break;
  }
}

/// For `getattr(x, key)`, `vars(x)[key]`, `x.__dict__[key]` and `globals()[key]`.
void index_reached(Module& module, const Node& read) {
  const bool by_call = read.kind == Kind::call;
  const Node& holder = by_call ? read : read.child(Role::value);
  const std::string_view means = last_name(holder);
  if (by_call ? means != "getattr" || argument(read, 1).kind == Kind::string
              : !among(means, {"vars", "__dict__", "globals"})) {
    return;
  }
  if (read.role == Role::callee) return;
  const Node& object = holder.kind == Kind::call ? argument(holder, 0) : holder.child(Role::value);
  if (Origins(object).of_module || means == "globals") module.reaches_globals.push_back(&read);
  if (object.exists()) module.reached.push_back({&object, &read});
}

}  // namespace

Module::Module(std::string file_path, std::string shown_path, std::string_view text,
               std::string_view label_block, std::string string_block, std::string_view node_block)
    : path(std::move(file_path)),
      shown(std::move(shown_path)),
      strings(std::move(string_block)),
      nodes(decode_tree(label_block, strings, node_block)) {
  for (std::size_t at = 0; at < text.size(); at += lines.back().size() + 1) {
    lines.push_back(text.substr(at, text.find('\n', at) - at));
  }
  scopes.push_back({.module = this, .node = nodes.data()});
  for (Node& node : nodes) node.scope = &scopes.front();
  for (Node& node : nodes) {
    const Node& parent = *node.parent;
    if (among(parent.kind, {Kind::function, Kind::lambda, Kind::class_def}) &&
        (node.role == Role::body || node.kind == Kind::parameter)) {
      node.scope = inner.at(&parent);
    } else {
      node.scope = parent.kind == Kind::parameter ? parent.parent->scope : parent.scope;
    }
    if (among(node.kind, {Kind::function, Kind::lambda, Kind::class_def})) {
      inner[&node] = &scopes.emplace_back(Scope{.module = this, .node = &node, .outer = node.scope});
    }
    index_node(*this, const_cast<Scope&>(*node.scope), node);
  }
  for (Scope& scope : scopes) {
    scope.bindings.seal();
    scope.remote_bindings.seal();
  }
  for (Index* index :
       {&names, &attributes, &attribute_stores, &calls, &functions, &members, &imports, &renames})
    index->seal();
  std::erase_if(opened, [](const Node* object) { return !object->exists(); });
  for (const Node* object : opened) {
    if (Origins(*object).of_module) opens_globals = object;
  }
  for (const Node* call : calls["type"]) {
    for (const std::string_view base : Origins(argument(*call, 1)).names) subclasses.add(base, *call);
  }
  subclasses.seal();
  for (const Node& node : nodes) {
    if (among(node.kind, {Kind::call, Kind::subscript})) index_reached(*this, node);
  }
}

const Node& assigned_value(const Node& target) {
  const bool whole = target.role == Role::target &&
                     among(target.parent->kind, {Kind::assign, Kind::annotated, Kind::walrus});
  return whole ? target.parent->child(Role::value) : *target.absent;
}

const Node& binder_of(const Node& target) {
  const Node* node = target.parent;
  while (among(node->kind, {Kind::tuple, Kind::list, Kind::starred})) node = node->parent;
  return *node;
}

bool is_deferred(const Node& node) {
  for (const Node* at = &node; !at->is_statement() && at->kind != Kind::module; at = at->parent) {
    if (at->kind != Kind::generator) continue;
    const bool consumed = at->role == Role::argument &&
                          among(last_name(*at->parent), {"join", "list", "tuple", "sorted", "set", "extend"});
    if (!consumed) return true;
  }
  return false;
}

bool has_decorator(const Node& definition, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(definition.children(Role::decorator),
                             [&](const Node* decorator) { return among(last_name(*decorator), names); });
}

}  // namespace husk::audit
