#include "audit/scan/origins.hpp"

namespace husk::audit {

void Origins::follow(const Node& object) {
  constexpr std::size_t most = 64;
  if (!object.exists() || expressions.size() == most || !expressions.insert(&object).second) return;
  of_module |= object.kind == Kind::subscript && last_name(object.child(Role::value)) == "modules";
  if (among(object.kind, {Kind::tuple, Kind::list, Kind::starred, Kind::either, Kind::conditional})) {
    for (const Node* part : object.children()) {
      if (part->role != Role::test) follow(*part);
    }
  }
  const std::string_view name = last_name(object);
  names.insert(name);
  if (object.kind == Kind::call) follow_call(object);
  if (object.kind == Kind::attribute) {
    for (const Node* store : module_of(object).attribute_stores[name]) follow(assigned_value(*store));
  }
  for (const Scope* scope = object.scope; scope != nullptr; scope = scope->outer) {
    if (scope->node->kind == Kind::class_def && among(name, {"self", "cls", "super", "type", "__class__"}))
      names.insert(scope->node->text);
    for (const Node* binding : scope->bindings[name]) {
      if (binding->kind == Kind::parameter && object.kind == Kind::name) parameters.push_back(binding);
      follow_binding(*binding);
    }
  }
}

void Origins::follow_call(const Node& call) {
  const Node& callee = call.child(Role::callee);
  if (callee.kind == Kind::call) follow(callee);
  if (among(callee.text, {"copy", "deepcopy", "clone", "_clone", "__new__"})) {
    follow(argument(call, 0).exists() ? argument(call, 0) : callee.child(Role::value));
  }
}

void Origins::follow_binding(const Node& binding) {
  const Node& value =
      binding.parent->kind == Kind::for_loop ? binding.parent->child(Role::iter) : assigned_value(binding);
  const std::string_view original =
      binding.kind == Kind::alias ? binding.child(Role::value).text : last_name(value);
  names.insert(original.substr(original.rfind('.') + 1));
  follow(value);
}

}  // namespace husk::audit
