#include "audit/scan/resolver.hpp"

#include "audit/scan/libraries.hpp"
#include "audit/scan/reflection.hpp"

namespace husk::audit {
namespace {

using Is = Target::Is;

constexpr int max_resolving_depth = 60;

Targets one(Target target) {
  return {.known = {std::move(target)}};
}

void add_all(Nodes& nodes, NodeSpan more) {
  nodes.insert(nodes.end(), more.begin(), more.end());
}

bool may_be_container(const Node* binding) {
  if (among(binding->kind, {Kind::class_def, Kind::function})) return is_property(*binding);
  return !among(assigned_value(*binding).kind, {Kind::string, Kind::f_string, Kind::scalar});
}

/// The first of these reads through which the object may be changed, if any.
const Node* first_that_lends(NodeSpan reads) {
  const auto found =
      std::ranges::find_if(reads, [](const Node* read) { return use_of(*read) != Use::reads; });
  return found == reads.end() ? nullptr : *found;
}

/// `self` or `cls`, if the parameter is that.
Targets receiver(const Node& parameter) {
  const Node& function = *parameter.parent;
  const Node& owner = *function.scope->node;
  if (function.kind != Kind::function || owner.kind != Kind::class_def || &parameter != &function + 1 ||
      !among(parameter.role, {Role::positional, Role::positional_only}) ||
      has_decorator(function, {"staticmethod"})) {
    return {.unknown = true};
  }
  const bool is_class = has_decorator(function, {"classmethod"});
  return one({.is = is_class ? Is::class_object : Is::instance, .node = &owner, .or_subclass = true});
}

}  // namespace

void Targets::add(const Targets& more) {
  constexpr std::size_t most = 64;
  unknown |= more.unknown;
  for (const Target& target : more.known) {
    if (known.size() == most) {
      unknown = true;
    } else if (std::ranges::find(known, target) == known.end()) {
      known.push_back(target);
    }
  }
}

std::string_view Targets::external() const {
  if (unknown || known.size() != 1 || known[0].is != Is::external) return {};
  return known[0].name;
}

bool is_plain_function(const Node& function) {
  return std::ranges::all_of(function.children(Role::decorator), [](const Node* decorator) {
    const bool known =
        among(last_name(*decorator), {"staticmethod", "classmethod", "property", "cached_property",
                                      "lru_cache", "cache", "abstractmethod", "override", "final"});
    const Node& name = decorator->kind == Kind::call ? decorator->child(Role::callee) : *decorator;
    if (!known) return false;
    if (name.kind == Kind::attribute)
      return among(name.child(Role::value).text, {"functools", "abc", "typing"});
    return std::ranges::all_of(bindings_of(name).nodes, [](const Node* binding) {
      return binding->kind == Kind::alias &&
             among(binding->parent->text, {"functools", "abc", "typing", "django.utils.functional"});
    });
  });
}

bool Resolver::knows_sqlalchemy(const Module& module) {
  return module.uses_sqlalchemy || project_.package_of(location_of(module)) == "sqlalchemy";
}

const Lookup& Resolver::lookup(const Node& read) {
  // A question that comes back to itself, or goes too deep, finds this answer.
  const auto [entry, added] = lookups_.try_emplace(&read, Lookup{.unbound = {.unknown = true}});
  Lookup& answer = entry->second;
  if (!added || depth_ > max_resolving_depth) return answer;
  Lookup found;
  ++depth_;
  if (read.kind == Kind::alias) {
    look_up_import(read, found);
  } else if (among(read.kind, {Kind::attribute, Kind::set_attribute})) {
    look_up_attribute(read, found);
  } else {
    look_up_name(read, found);
  }
  --depth_;
  found.unbound.unknown |= found.bindings.empty() && found.unbound.known.empty();
  return answer = std::move(found);
}

void Resolver::look_up_name(const Node& read, Lookup& found) {
  // Without a bound, the work for a long function would grow with the square of its length.
  constexpr std::size_t most_bindings = 500;
  Bindings bindings = bindings_of(read, most_bindings);
  found.too_many = bindings.too_many;
  found.bindings = std::move(bindings.nodes);
  if (!bindings.global) return;
  add_outside_bindings(module_of(read), read.text, read, found);
  if (found.bindings.empty() && found.unbound.known.empty()) {
    found.unbound.add(one({.name = "builtins." + std::string(read.text)}));
  }
}

void Resolver::look_up_attribute(const Node& read, Lookup& found) {
  const Targets owners = targets(read.child(Role::value));
  found.unbound.unknown = owners.unknown;
  for (const Target& owner : owners.known) {
    switch (owner.is) {
      case Is::module: look_in_module(owner.name, read.text, read, found); break;
      case Is::external: found.unbound.add(one({.name = owner.name + "." + std::string(read.text)})); break;
      case Is::function: found.unbound.unknown = true; break;
      default:
        look_in_class(owner, read, found);
        found.on_instance |= owner.is != Is::class_object;
        // Which argument goes to which parameter would be in doubt.
        found.unbound.unknown |= found.on_instance && owner.is == Is::class_object;
    }
  }
}

void Resolver::look_up_import(const Node& alias, Lookup& found) {
  const std::string_view from = alias.parent->text;
  const std::string_view original = alias.child(Role::value).text;
  const std::vector<std::string> locations =
      project_.locate(module_of(alias), from.empty() ? original : from);
  if (locations.empty()) {
    found.unbound.add(one({.name = std::string(from) + (from.empty() ? "" : ".") + std::string(original)}));
  }
  for (const std::string& location : locations) {
    if (from.empty()) {
      found.unbound.add(one({.is = Is::module, .name = location}));
    } else {
      look_in_module(location, original, alias, found);
    }
  }
}

void Resolver::look_in_module(const std::string& location, std::string_view name, const Node& read,
                              Lookup& found) {
  // A library that has rules is taken at its word, also where a copy of it is among the scanned files.
  if (std::string dotted = std::string(project_.package_of(location)) + "." + std::string(name);
      library_call(dotted) != LibraryCall::unknown || dotted == "sqlalchemy.func") {
    return found.unbound.add(one({.name = std::move(dotted)}));
  }
  const std::string submodule = location + "/" + std::string(name);
  const Module* const module = project_.module_at(location);
  Lookup own;
  if (module != nullptr) {
    add_all(own.bindings, module->top().bindings[name]);
    add_all(own.bindings, module->top().remote_bindings[name]);
    std::erase_if(own.bindings, [&](const Node* binding) {
      return binding == &read || (binding->kind == Kind::alias && binding->parent->text == "." &&
                                  binding->child(Role::value).text == name && project_.exists(submodule));
    });
  }
  if (own.bindings.empty() && project_.exists(submodule)) {
    return found.unbound.add(one({.is = Is::module, .name = submodule}));
  }
  if (module != nullptr) add_outside_bindings(*module, name, read, own);
  add_all(found.bindings, own.bindings);
  add_all(found.possible, own.possible);
  found.unbound.add(own.unbound);
  found.unbound.unknown |= own.bindings.empty() && own.unbound.known.empty();
  if (own.doubt.node != nullptr) found.doubt = own.doubt;
  if (own.reached != nullptr) found.reached = own.reached;
}

void Resolver::add_outside_bindings(const Module& module, std::string_view name, const Node& read,
                                    Lookup& found) {
  add_star_imports(module, name, read, found);
  if (found.bindings.empty()) return;
  if (module.opens_globals != nullptr) found.doubt = {module.opens_globals, "can rebind the module's names"};
  if (const Node* reader = first_that_lends(module.reaches_globals)) found.reached = reader;
  const std::string_view location = location_of(module);
  doubt_if_opened(stem_of(location), Is::module, read, found);
  // Names of imports and classes are too common as attributes for a store to any object to count.
  const bool any_object = std::ranges::any_of(found.bindings, [](const Node* binding) {
    return !among(binding->kind, {Kind::alias, Kind::class_def});
  });
  const Mentions& mentions = project_.setting(name, any_object ? "" : stem_of(location));
  if (mentions.incomplete) {
    found.doubt = {&read, "is also named in a file that was skipped"};
  }
  for (const Module* other : mentions.modules) {
    for (const Node* store : other->attribute_stores[name]) {
      const Targets objects = targets(stored_object(*store));
      if (std::ranges::any_of(objects.known, [&](const Target& object) { return object.name == location; })) {
        found.bindings.push_back(store);
      } else if (any_object && (objects.unknown || !objects.external().empty())) {
        found.possible.push_back(store);
      }
    }
  }
}

void Resolver::add_star_imports(const Module& module, std::string_view name, const Node& read,
                                Lookup& found) {
  if (module.star_imports.empty() || !open_stars_.emplace(&module, name).second) return;
  const NodeSpan own = module.top().bindings[name];
  const Node* first = own.empty() ? nullptr : own[0];
  if (first != nullptr && !first->is_statement()) first = first->parent;
  for (const Node* star : module.star_imports) {
    const bool overridden =
        first != nullptr && first > star && first->parent->kind == Kind::module &&
        among(first->kind, {Kind::assign, Kind::import, Kind::function, Kind::class_def}) &&
        (read.scope != &module.top() || &read >= first->end);
    if (overridden) continue;
    const std::vector<std::string> locations = project_.locate(module, star->parent->text);
    if (std::string dotted = std::string(star->parent->text) + "." + std::string(name);
        own.empty() && library_call(dotted) != LibraryCall::unknown) {
      found.unbound.add(one({.name = std::move(dotted)}));
      continue;
    }
    bool unseen = locations.empty();
    for (const std::string& location : locations) {
      const Module* const source =
          open_stars_.size() > max_resolving_depth ? nullptr : project_.module_at(location);
      unseen |= source == nullptr;
      if (source == nullptr) continue;
      add_all(found.bindings, source->top().bindings[name]);
      add_all(found.bindings, source->top().remote_bindings[name]);
      add_outside_bindings(*source, name, read, found);
    }
    if (unseen) found.doubt = {&read, "may be rebound by a star import"};
  }
  open_stars_.erase({&module, name});
}

void Resolver::doubt_if_opened(std::string_view owner, Is kind, const Node& read, Lookup& found) {
  if (reflection_ == nullptr) return;
  if (reflection_->sets(owner, kind == Is::module)) found.doubt = {&read, "may be set under a computed name"};
  // Most files have a getattr(), and they needn't be parsed for what can't be a container.
  if (std::ranges::none_of(found.bindings, may_be_container)) return;
  if (const Node* reader = reflection_->reaches(owner, kind == Is::module)) found.reached = reader;
}

Targets Resolver::targets(const Node& expression) {
  const auto [entry, added] = targets_.try_emplace(&expression, Targets{.unknown = true});
  Targets& answer = entry->second;
  if (!added || depth_ > max_resolving_depth) return answer;
  ++depth_;
  Targets found = find_targets(expression);
  --depth_;
  found.unknown |= found.known.empty();
  return answer = std::move(found);
}

Targets Resolver::find_targets(const Node& expression) {
  if (expression.kind == Kind::call) return targets_of_call(expression);
  if (expression.kind == Kind::lambda) return one({.is = Is::function, .node = &expression});
  if (!among(expression.kind, {Kind::name, Kind::attribute, Kind::alias})) return {.unknown = true};
  const Lookup& found = lookup(expression);
  Targets all = found.unbound;
  all.unknown |= found.doubt.node != nullptr || !found.possible.empty();
  for (const Node* binding : found.bindings) all.add(targets_of_binding(*binding, found.on_instance));
  return all;
}

Targets Resolver::targets_of_binding(const Node& binding, bool on_instance) {
  switch (binding.kind) {
    case Kind::alias: return targets(binding);
    case Kind::parameter: return receiver(binding);
    case Kind::class_def: return one({.is = Is::class_object, .node = &binding});
    case Kind::function: {
      if (is_property(binding)) return {.unknown = true};
      const bool bound = binding.scope->node->kind == Kind::class_def &&
                         (has_decorator(binding, {"classmethod"}) ||
                          (on_instance && !has_decorator(binding, {"staticmethod"})));
      return one({.is = Is::function, .node = &binding, .bound = bound});
    }
    default: {
      Targets found = targets(assigned_value(binding));
      // A function that is assigned to an attribute may or may not become a method.
      found.unknown |= on_instance && std::ranges::count(found.known, Is::function, &Target::is) > 0;
      return found;
    }
  }
}

Targets Resolver::targets_of_call(const Node& call) {
  const Targets callees = targets(call.child(Role::callee));
  const Scope* const outer = call.scope->outer;
  if (callees.external() == "builtins.super" && outer != nullptr && outer->node->kind == Kind::class_def) {
    Targets found = one({.is = Is::parent, .node = outer->node, .or_subclass = true});
    found.unknown = argument(call, 0).exists() || has_decorator(*call.scope->node, {"classmethod"});
    return found;
  }
  Targets found{.unknown = callees.unknown};
  for (const Target& callee : callees.known) {
    if (callee.is == Is::class_object && scope_inside(*callee.node).bindings["__new__"].empty()) {
      found.add(one({.is = Is::instance, .node = callee.node, .or_subclass = callee.or_subclass}));
    } else if (callee.is == Is::external && callee.name == "flask_sqlalchemy.SQLAlchemy") {
      found.add(one({.name = "sqlalchemy"}));  // It has SQLAlchemy's names as its attributes.
    } else {
      found.unknown = true;
    }
  }
  return found;
}

}  // namespace husk::audit
