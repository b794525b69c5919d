#include "audit/scan/reflection.hpp"

#include <iterator>

namespace husk::audit {
namespace {

/// Tells a module from a variable that shares its name, as `query` often does.
bool may_be_module(const Node& object) {
  const Node* root = &object;
  while (root->kind == Kind::attribute) root = &root->child(Role::value);
  return root->kind == Kind::name && std::ranges::any_of(bindings_of(*root).nodes, [&](const Node* binding) {
           return binding->kind == Kind::alias ||
                  (root == &object && assigned_value(*binding).kind == Kind::name);
         });
}

/// Whether it is subclassed, stored or handed on, and so may be called by another name.
bool is_passed(const Module& module, std::string_view name) {
  const auto passes = [](const Node* use) { return use->role != Role::callee; };
  return std::ranges::any_of(module.names[name], passes) ||
         std::ranges::any_of(module.attributes[name], passes);
}

/// What `*rest` at this position, or `**rest`, may take.
Nodes arguments_from(const Node& call, int position) {
  Nodes given = call.children(Role::argument);
  std::erase_if(given, [&](const Node* each) { return each->kind != Kind::starred && position-- > 0; });
  for (const Node* keyword : call.children(Kind::keyword)) given.push_back(&keyword->child(Role::value));
  return given;
}

/// Each once, in a fixed order.
std::vector<const Module*> modules_among(std::initializer_list<const Mentions*> all) {
  std::vector<const Module*> modules;
  for (const Mentions* mentions : all) std::ranges::copy(mentions->modules, std::back_inserter(modules));
  std::ranges::sort(modules, {}, &Module::path);
  modules.erase(std::unique(modules.begin(), modules.end()), modules.end());
  return modules;
}

}  // namespace

bool Reflection::sets(std::string_view owner, bool is_module) {
  if (!set_) {
    std::vector<Reflected> all;
    for (const Module* module : modules_among({&project_.calling("setattr"), &project_.calling("__setattr__"),
                                               &project_.calling("vars"), &project_.mentioning("__dict__"),
                                               &project_.setting("__class__")})) {
      for (const Node* object : module->opened) all.push_back({object, object});
    }
    set_ = trace(std::move(all));
  }
  return set_->find(owner, is_module) != nullptr;
}

const Node* Reflection::reaches(std::string_view owner, bool is_module) {
  if (!reached_) {
    std::vector<Reflected> all;
    for (const Module* module : modules_among(
             {&project_.calling("getattr"), &project_.calling("vars"), &project_.mentioning("__dict__")})) {
      std::ranges::copy_if(module->reached, std::back_inserter(all),
                           [](const Reflected& each) { return use_of(*each.where) != Use::reads; });
    }
    reached_ = trace(std::move(all));
  }
  return reached_->find(owner, is_module);
}

/// The object may be of any class that the module names.
void Reflection::Owners::lose_in(const Module& module, const Node* where) {
  if (!lost.insert(&module).second) return;
  for (const Index* index : {&module.names, &module.attributes, &module.imports}) {
    for (const std::string_view name : index->names()) classes.try_emplace(name, where);
  }
  for (const Scope& scope : module.scopes) {
    if (scope.node->kind == Kind::class_def) classes.try_emplace(scope.node->text, where);
  }
}

const Node* Reflection::Owners::find(std::string_view owner, bool is_module) const {
  const auto in = [](const auto& map, const auto& key) {
    const auto found = map.find(key);
    return found == map.end() ? nullptr : found->second;
  };
  return is_module ? in(modules, std::string(owner)) : in(classes, owner);
}

/// What a function does to its parameter, it does to each caller's argument.
Reflection::Owners Reflection::trace(std::vector<Reflected> waiting) {
  Owners owners;
  std::set<Slot> followed;
  while (!waiting.empty()) {
    const Reflected next = waiting.back();
    waiting.pop_back();
    const Origins origins(*next.object);
    add_owners(next, origins, owners);
    for (const Node* parameter : origins.parameters) {
      const auto slot = slot_of(*parameter);
      if (!slot || !followed.insert(*slot).second) continue;
      for (const Node* given : arguments_for(*slot, next.where, owners))
        waiting.push_back({given, next.where});
    }
  }
  return owners;
}

void Reflection::add_owners(const Reflected& reflected, const Origins& origins, Owners& owners) {
  const auto add_class = [&](std::string_view name) { owners.classes.try_emplace(name, reflected.where); };
  const auto add_module = [&](std::string_view name) {
    owners.modules.try_emplace(std::string(name), reflected.where);
  };
  const Module& module = module_of(*reflected.object);
  if (origins.of_module) add_module(stem_of(location_of(module)));
  if (reflected.object->kind != Kind::scalar && resolver_.targets(*reflected.object).unknown)
    owners.lose_in(module, reflected.where);
  const bool is_module = may_be_module(*reflected.object);
  for (const std::string_view name : origins.names) {
    add_class(name);
    if (is_module) add_module(name);
  }
  for (const Node* expression : origins.expressions) {
    for (const Target& target : resolver_.targets(*expression).known) {
      if (target.is == Target::Is::module) add_module(stem_of(target.name));
      if (among(target.is, {Target::Is::class_object, Target::Is::instance})) add_class(target.node->text);
    }
  }
}

std::optional<Reflection::Slot> Reflection::slot_of(const Node& parameter) {
  const Node& function = *parameter.parent;
  const Node& owner = *function.scope->node;
  const Nodes parameters = function.children(Kind::parameter);
  int position = static_cast<int>(std::ranges::find(parameters, &parameter) - parameters.begin());
  const bool is_method = owner.kind == Kind::class_def && !has_decorator(function, {"staticmethod"});
  const bool is_variadic = parameter.role == Role::variadic;
  // A method's own object is of its class, which is known already.
  if (function.kind != Kind::function || (is_method && position-- == 0 && !is_variadic)) return std::nullopt;
  return Slot{.callee = is_method && function.text == "__init__" ? owner.text : function.text,
              .position = parameter.role == Role::keyword_only ? -1 : position,
              .keyword = is_variadic ? "" : parameter.text};
}

/// Every call by the function's name, whatever it is called on.
const Nodes& Reflection::calls_of(std::string_view callee, const Node* where, Owners& owners) {
  const auto [entry, added] = owners.calls.try_emplace(callee);
  if (!added) return entry->second;
  for (const Spelling& spelling : project_.spellings(callee, project_.mentioning(callee))) {
    if (!owners.lost.contains(spelling.module) && is_passed(*spelling.module, spelling.name))
      owners.lose_in(*spelling.module, where);
    std::ranges::copy(spelling.module->calls[spelling.name], std::back_inserter(entry->second));
  }
  return entry->second;
}

Nodes Reflection::arguments_for(const Slot& slot, const Node* where, Owners& owners) {
  Nodes given;
  const std::vector keywords{slot.keyword};
  for (const Node* call : calls_of(slot.callee, where, owners)) {
    if (slot.keyword.empty()) {
      std::ranges::copy(arguments_from(*call, slot.position), std::back_inserter(given));
    } else {
      given.push_back(&argument(*call, slot.position, keywords));
    }
  }
  std::erase_if(given, [](const Node* node) { return !node->exists(); });
  return given;
}

}  // namespace husk::audit
