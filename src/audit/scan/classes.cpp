// The Resolver's look-ups in classes. `self.name` is whatever any scanned subclass could make it.
#include <iterator>

#include "audit/scan/resolver.hpp"

namespace husk::audit {
namespace {

using Is = Target::Is;

/// A base that brings no attributes that could matter.
bool is_empty_base(const Target& base) {
  return among<std::string_view>(base.name,
                                 {"builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol"});
}

/// Whether a decorator or a metaclass may make the class's attributes into something else.
bool is_rewritten(const Node& class_def) {
  return std::ranges::any_of(class_def.children(), [](const Node* part) {
    if (part->role == Role::decorator)
      return !among(last_name(*part), {"dataclass", "final", "total_ordering"});
    return part->kind == Kind::keyword && last_name(part->child(Role::value)) != "ABCMeta";
  });
}

bool is_used_as_value(const Node* read) {
  const Node& user = read->parent->kind == Kind::tuple ? *read->parent->parent : *read->parent;
  const bool compared =
      user.kind == Kind::compare ||
      (user.kind == Kind::call && among(last_name(user), {"isinstance", "issubclass", "super"}));
  return !compared && !among(read->role, {Role::callee, Role::base}) && user.kind != Kind::attribute;
}

}  // namespace

const Targets& Resolver::bases(const Node& class_def) {
  if (const auto found = bases_.find(&class_def); found != bases_.end()) return found->second;
  Targets all;
  for (const Node* base : class_def.children(Role::base)) {
    const Targets found = targets(base->kind == Kind::subscript ? base->child(Role::value) : *base);
    // One that is unknown keeps its place in the order, as an external with no name.
    if (found.unknown) all.known.emplace_back();
    for (const Target& target : found.known) {
      if (!is_empty_base(target)) all.known.push_back(target);
    }
  }
  return bases_.try_emplace(&class_def, std::move(all)).first->second;
}

const Nodes& Resolver::naming_as_base(std::string_view name) {
  const auto [entry, added] = naming_as_base_.try_emplace(name);
  if (!added) return entry->second;
  for (const Spelling& spelling : project_.spellings(name, project_.mentioning(name))) {
    const NodeSpan classes = spelling.module->subclasses[spelling.name];
    entry->second.insert(entry->second.end(), classes.begin(), classes.end());
  }
  return entry->second;
}

const Nodes& Resolver::descendants(const Node& class_def) {
  if (const auto found = descendants_.find(&class_def); found != descendants_.end()) return found->second;
  Nodes all{&class_def};
  std::set<const Node*> seen{&class_def};
  for (std::size_t index = 0; index < all.size(); ++index) {
    const Node* const known = all[index];
    for (const Node* candidate : naming_as_base(known->text)) {
      const bool derives = std::ranges::any_of(bases(*candidate).known, [&](const Target& base) {
        return base.is == Is::class_object ? base.node == known
                                           : base.name.empty() || base.name.ends_with(known->text);
      });
      if (derives && seen.insert(candidate).second) all.push_back(candidate);
    }
  }
  return descendants_.try_emplace(&class_def, std::move(all)).first->second;
}

/// Adds the nearest bindings through every base, which covers any method resolution order.
bool Resolver::inherit(const Node& class_def, const Node& read, Lookup& found, std::set<const Node*>& seen) {
  constexpr std::size_t most_classes = 200;
  if (!seen.insert(&class_def).second) return false;
  if (seen.size() > most_classes) {
    found.unbound.unknown = true;
    return false;
  }
  const NodeSpan own = scope_inside(class_def).bindings[read.text];
  found.bindings.insert(found.bindings.end(), own.begin(), own.end());
  bool bound = std::ranges::any_of(own, [&](const Node* binding) {
    return binding->parent == &class_def ||
           (binding->parent->parent == &class_def && binding->role == Role::target);
  });
  if (bound) return true;
  for (const Target& base : bases(class_def).known) {
    if (base.is == Is::class_object) {
      bound |= inherit(*base.node, read, found, seen);
    } else if (!bound) {
      found.doubt = {&read, "may come from a base class that wasn't scanned"};
    }
  }
  return bound;
}

void Resolver::look_in_class(const Target& owner, const Node& read, Lookup& found) {
  const Nodes classes = owner.or_subclass ? descendants(*owner.node) : Nodes{owner.node};
  std::set<const Node*> family(classes.begin(), classes.end());
  bool foreign_base = false;
  for (Nodes waiting = classes; !waiting.empty();) {
    const Node* const next = waiting.back();
    waiting.pop_back();
    for (const Target& base : bases(*next).known) {
      foreign_base |= base.is != Is::class_object;
      if (base.is == Is::class_object && family.insert(base.node).second) waiting.push_back(base.node);
    }
  }
  const std::size_t known = found.bindings.size();
  for (const Node* class_def : classes) {
    if (owner.or_subclass) add_hidden_overrides(*class_def, read, found);
    // super() passes over the class and its subclasses, but may land on any of their other bases.
    std::set<const Node*> seen;
    if (owner.is != Is::parent) {
      inherit(*class_def, read, found, seen);
      continue;
    }
    seen.insert(classes.begin(), classes.end());
    for (const Target& base : bases(*class_def).known) {
      if (base.is == Is::class_object) inherit(*base.node, read, found, seen);
    }
    found.unbound.unknown |= foreign_base;
  }
  add_attribute_stores(family, read, found);
  found.unbound.unknown |= found.bindings.size() == known;
  std::ranges::sort(found.bindings, {}, [](const Node* node) {
    return std::pair(std::string_view(module_of(*node).path), node);
  });
  found.bindings.erase(std::unique(found.bindings.begin(), found.bindings.end()), found.bindings.end());

  const bool field = std::ranges::any_of(found.bindings, [](const Node* binding) {
    return binding->kind == Kind::store && binding->parent->kind == Kind::annotated;
  });
  // Frameworks make lower-case class attributes into settings or fields, as Django's as_view() does.
  const bool setting =
      std::ranges::count(found.bindings, Kind::store, &Node::kind) > 0 &&
      std::ranges::any_of(read.text, [](char letter) { return letter >= 'a' && letter <= 'z'; });
  if (setting && foreign_base) found.doubt = {&read, "may be set by a base class that wasn't scanned"};
  for (const Node* class_def : family) {
    doubt_if_opened(class_def->text, Is::class_object, read, found);
    doubt_if_mangled(*class_def, read, found);
    if (is_rewritten(*class_def) || !scope_inside(*class_def).bindings["__getattribute__"].empty()) {
      found.doubt = {&read, "belongs to a class that a decorator or a metaclass may change"};
    } else if (field && (foreign_base || has_decorator(*class_def, {"dataclass"}))) {
      found.doubt = {&read, "is a field that the constructor may set"};
    } else if (!scope_inside(*class_def).bindings["__getattr__"].empty() &&
               std::ranges::count(found.bindings, Kind::set_attribute, &Node::kind) > 0) {
      found.doubt = {&read, "may come from __getattr__"};
    }
  }
}

/// Inside `class Store`, `__table` stands for `_Store__table`.
void Resolver::doubt_if_mangled(const Node& class_def, const Node& read, Lookup& found) {
  if (!read.text.starts_with('_') || read.text.ends_with("__")) return;
  const std::string_view name = class_def.text;
  const std::string prefix =
      "_" + std::string(name.substr(std::min(name.find_first_not_of('_'), name.size())));
  if (read.text.starts_with(prefix + "__") ||
      (read.text.starts_with("__") &&
       !project_.mentioning(prefix + std::string(read.text)).modules.empty())) {
    found.doubt = {&read, "is used under both its private name and its mangled one"};
  }
}

/// Whether the class is used as a value, so that it may become a base under any name.
bool Resolver::is_handed_on(std::string_view class_name) {
  const auto [entry, added] = handed_on_.try_emplace(class_name);
  if (!added) return entry->second;
  for (const Spelling& spelling : project_.spellings(class_name, project_.mentioning(class_name))) {
    entry->second |= std::ranges::any_of(spelling.module->names[spelling.name], is_used_as_value) ||
                     std::ranges::any_of(spelling.module->attributes[spelling.name], is_used_as_value);
  }
  return entry->second;
}

/// A subclass can't be recognised in a file that was skipped, or where it or its base is computed.
void Resolver::add_hidden_overrides(const Node& class_def, const Node& read, Lookup& found) {
  if (project_.mentioning(read.text, class_def.text).incomplete)
    found.doubt = {&read, "is also named in a file that was skipped"};
  if (!is_handed_on(class_def.text)) return;
  if (std::ranges::count(naming_as_base(class_def.text), Kind::call, &Node::kind) > 0)
    found.doubt = {&read, "may be overridden by a class that type() makes"};
  const auto [entry, added] = under_unknown_bases_.try_emplace(read.text);
  Nodes& overrides = entry->second;
  if (added) {
    for (const Module* module : project_.mentioning(read.text).modules) {
      for (const Node* member : module->members[read.text]) {
        if (std::ranges::count(bases(*member->scope->node).known, Target()) > 0) overrides.push_back(member);
      }
    }
  }
  std::ranges::copy_if(overrides, std::back_inserter(found.possible),
                       [&](const Node* binding) { return binding->scope->node != &class_def; });
}

const Resolver::Stores& Resolver::stores_to(std::string_view attribute) {
  if (const auto found = stores_.find(attribute); found != stores_.end()) return found->second;
  Stores all;
  for (const Module* module : project_.setting(attribute).modules) {
    for (const Node* store : module->attribute_stores[attribute]) {
      const Targets objects = targets(stored_object(*store));
      for (const Target& object : objects.known) all.by_class[object.node].push_back(store);
      if (objects.unknown || !objects.external().empty()) all.unidentified.push_back(store);
    }
  }
  return stores_.try_emplace(attribute, std::move(all)).first->second;
}

void Resolver::add_attribute_stores(const std::set<const Node*>& family, const Node& read, Lookup& found) {
  constexpr std::size_t most_unidentified = 500;
  if (project_.setting(read.text).incomplete)
    found.doubt = {&read, "is also named in a file that was skipped"};
  const Stores& stores = stores_to(read.text);
  for (const Node* class_def : family) {
    if (const auto own = stores.by_class.find(class_def); own != stores.by_class.end())
      std::ranges::copy(own->second, std::back_inserter(found.bindings));
  }
  if (stores.unidentified.size() > most_unidentified) {
    found.doubt = {&read, "is set in too many places to follow"};
  } else {
    std::ranges::copy(stores.unidentified, std::back_inserter(found.possible));
  }
}

}  // namespace husk::audit
