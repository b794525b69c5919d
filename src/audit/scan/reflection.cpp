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

bool names(const Module& module, std::string_view name) {
  return !module.names[name].empty() || !module.attributes[name].empty() || !module.imports[name].empty() ||
         !module.top().bindings[name].empty();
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

void Reflection::Owners::lose_in(const Module& module, const Node* where) {
  if (std::ranges::none_of(lost, [&](const auto& each) { return each.first == &module; }))
    lost.emplace_back(&module, where);
}

const Node* Reflection::Owners::find(std::string_view owner, bool is_module) const {
  if (const auto found = named.find({std::string(owner), is_module}); found != named.end())
    return found->second;
  if (is_module) return nullptr;
  const auto found = std::ranges::find_if(lost, [&](const auto& each) { return names(*each.first, owner); });
  return found == lost.end() ? nullptr : found->second;
}

/// What a function does to its parameter, it does to each caller's argument.
Reflection::Owners Reflection::trace(std::vector<Reflected> waiting) {
  Owners owners;
  std::set<const Node*> followed;
  while (!waiting.empty()) {
    const Reflected next = waiting.back();
    waiting.pop_back();
    const Origins origins(*next.object);
    add_owners(next, origins, owners);
    for (const Node* parameter : origins.parameters) {
      if (!followed.insert(parameter).second) continue;
      for (const Node* given : arguments_for(*parameter, next.where, owners))
        waiting.push_back({given, next.where});
    }
  }
  return owners;
}

void Reflection::add_owners(const Reflected& reflected, const Origins& origins, Owners& owners) {
  const auto add = [&](std::string_view name, bool is_module) {
    owners.named.try_emplace({std::string(name), is_module}, reflected.where);
  };
  const Module& module = module_of(*reflected.object);
  if (origins.of_module) add(stem_of(location_of(module)), true);
  if (reflected.object->kind != Kind::scalar && resolver_.targets(*reflected.object).unknown)
    owners.lose_in(module, reflected.where);
  const bool is_module = may_be_module(*reflected.object);
  for (const std::string_view name : origins.names) {
    add(name, false);
    if (is_module) add(name, true);
  }
  for (const Node* expression : origins.expressions) {
    for (const Target& target : resolver_.targets(*expression).known) {
      if (target.is == Target::Is::module) add(stem_of(target.name), true);
      if (among(target.is, {Target::Is::class_object, Target::Is::instance})) add(target.node->text, false);
    }
  }
}

/// From every call by the function's name, whatever it is called on.
Nodes Reflection::arguments_for(const Node& parameter, const Node* where, Owners& owners) {
  const Node& function = *parameter.parent;
  const Node& owner = *function.scope->node;
  const Nodes parameters = function.children(Kind::parameter);
  int position = static_cast<int>(std::ranges::find(parameters, &parameter) - parameters.begin());
  const bool is_method = owner.kind == Kind::class_def && !has_decorator(function, {"staticmethod"});
  // A method's own object is of its class, which is known already.
  if (function.kind != Kind::function || (is_method && position-- == 0 && parameter.role != Role::variadic))
    return {};
  if (parameter.role == Role::keyword_only) position = -1;

  Nodes given;
  const std::string_view name = is_method && function.text == "__init__" ? owner.text : function.text;
  for (const Spelling& spelling : project_.spellings(name, project_.mentioning(name))) {
    if (is_passed(*spelling.module, spelling.name)) owners.lose_in(*spelling.module, where);
    for (const Node* call : spelling.module->calls[spelling.name]) {
      if (parameter.role == Role::variadic) {
        std::ranges::copy(arguments_from(*call, position), std::back_inserter(given));
      } else {
        given.push_back(&argument(*call, position, {parameter.text}));
      }
    }
  }
  std::erase_if(given, [](const Node* node) { return !node->exists(); });
  return given;
}

}  // namespace husk::audit
