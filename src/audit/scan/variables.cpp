// The Evaluator's rules for variables and attributes, and for changes to the lists and dictionaries in them.
#include "audit/scan/evaluator.hpp"

namespace husk::audit {
namespace {

/// With more bindings or uses of a name than this, the work would grow with their square.
constexpr std::size_t max_fan_in = 2000;

constexpr std::string_view change_elsewhere = "is handed on or changed where that can't be followed";

bool is_remote(const Node& binding) {
  return binding.scope->globals.contains(binding.text) || binding.scope->nonlocals.contains(binding.text);
}

bool is_joined_at_once(const Node& read) {
  return read.role == Role::argument && last_name(*read.parent) == "join" && !is_deferred(read);
}

/// Whether nothing more could count against it. A dictionary's keys are judged apart from its values.
bool is_at_least(const Value& value, Level level) {
  return value.level >= level && (value.loose_keys || !value.may_be(shape::dict));
}

/// `name: type`, with no value.
bool only_declares(const Node* binding) {
  return binding->parent->kind == Kind::annotated && !binding->parent->child(Role::value).exists();
}

std::size_t position_of(const Node& element) {
  const Nodes all = element.parent->children();
  return static_cast<std::size_t>(std::ranges::find(all, &element) - all.begin());
}

bool has_starred(const Node& display) {
  return !display.children(Kind::starred).empty();
}

}  // namespace

/// For `Order.NEW.value`, and for `Order(key).value` and `Order[key].value`, which choose among the members.
std::optional<Value> Evaluator::enum_value(const Node& member) {
  if (!among(member.kind, {Kind::attribute, Kind::call, Kind::subscript})) return std::nullopt;
  const Targets owners =
      resolver_.targets(member.child(member.kind == Kind::call ? Role::callee : Role::value));
  if (owners.unknown || owners.known.size() != 1) return std::nullopt;
  const Target& owner = owners.known[0];
  if (owner.is != Target::Is::class_object || owner.or_subclass) return std::nullopt;
  bool is_enum = false;
  Value value;
  for (const Node* part : owner.node->children()) {
    if (part->role == Role::base) {
      const Targets base = resolver_.targets(*part);
      is_enum = among(base.external(), {"enum.Enum", "enum.StrEnum", "enum.IntEnum"});
      if (!is_enum && base.external() != "builtins.str") return std::nullopt;
    } else if (part->kind == Kind::assign) {
      value.merge(value_of(part->child(Role::value)));
    } else if (part->role != Role::body || (part + 1)->kind != Kind::string) {
      return std::nullopt;  // Anything but a docstring may make other members, as `_missing_` does.
    }
  }
  if (!is_enum || !value.is(shape::text | shape::scalar)) return std::nullopt;
  return value;
}

Value Evaluator::read(const Node& node) {
  if (node.kind == Kind::attribute && node.text == "value") {
    if (auto known = enum_value(node.child(Role::value))) return *known;
  }
  const Lookup& found = resolver_.lookup(node);
  Value value;
  if (found.too_many || found.bindings.size() > max_fan_in) {
    value.doubt({&node, "is bound in too many places to follow"});
    return value.as(shape::any);
  }
  if (found.unbound.unknown || !found.unbound.known.empty() ||
      std::ranges::all_of(found.bindings, only_declares)) {
    value = Value::foreign(node, "can't be traced to a value in the scanned code");
  }
  if (found.doubt.node != nullptr) value.doubt(found.doubt);
  for (const Node* binding : found.bindings) {
    const bool is_variable =
        among(binding->kind, {Kind::store, Kind::set_attribute, Kind::alias, Kind::parameter});
    if (!is_variable &&
        !(node.kind == Kind::attribute && binding->kind == Kind::function && is_property(*binding))) {
      value.merge(Value::foreign(node));
      continue;
    }
    Value bound = value_of(*binding);
    if (bound.may_be(shape::changeable) && !is_at_least(bound, Level::spliced)) {
      if (binding->kind != Kind::set_attribute && is_variable) add_local_changes(bound, *binding, node);
      // An import's source has had the same check.
      if (binding->kind != Kind::alias) doubt_shared_changes(bound, *binding);
      if (found.reached != nullptr)
        bound.doubt({found.reached, "can reach the container under a computed name"});
    }
    // An attribute or a global outlives the call that set it.
    const bool lasting = node.kind != Kind::name && node.kind != Kind::store;
    value.merge(lasting || binding->kind == Kind::set_attribute || is_remote(*binding) ? bound.settled()
                                                                                       : bound);
  }
  for (const Node* store : found.possible) {
    if (is_at_least(value, Level::doubtful)) break;
    const Value stored =
        among(store->kind, {Kind::store, Kind::set_attribute}) ? value_of(*store) : Value::foreign(*store);
    if (!stored.constant() || !stored.is(shape::text | shape::scalar))
      value.doubt({store, "may replace the constant"});
    value.shapes |= stored.shapes & (shape::text | shape::scalar);
  }
  return value;
}

Value Evaluator::bound_value(const Node& binding) {
  const Node& binder = binder_of(binding);
  if (binding.kind == Kind::parameter) {
    if (binding.role == Role::variadic) return Value::foreign(binding, "collects a call's other arguments");
    return {.shapes = shape::any, .inputs = {{&binding, &binding}}, .loose_keys = true};
  }
  if (binder.kind == Kind::augmented)
    return operate(binder.text, read(binding), binding, binder.child(Role::value));
  const bool declaration = only_declares(&binding);
  if (declaration && binding.scope->node->kind == Kind::class_def) return Value::foreign(binding);
  if (declaration || binder.kind == Kind::deletion) return {};
  Value value = unpacked(binding);
  const bool shared = binder.kind == Kind::walrus ||
                      (binder.kind == Kind::assign && binder.children(Role::target).size() > 1);
  if (shared && value.may_be(shape::changeable)) value.doubt({&binding, "is shared with another name"});
  return value;
}

Value Evaluator::unpacked(const Node& target) {
  const Node& owner = *target.parent;
  if (const Node& whole = assigned_value(target); whole.exists()) return value_of(whole);
  if (among(owner.kind, {Kind::for_loop, Kind::comprehension}))
    return value_of(owner.child(Role::iter)).iterated();
  if (owner.kind == Kind::starred) return unpacked(owner).as(shape::list);
  if (!among(owner.kind, {Kind::tuple, Kind::list})) return Value::foreign(target);
  if (among(owner.parent->kind, {Kind::for_loop, Kind::comprehension})) {
    return loop_variable(target, owner.parent->child(Role::iter));
  }
  const Node& source = assigned_value(owner);
  const Nodes targets = owner.children();
  const Nodes values = source.children();
  if (!has_starred(owner)) {
    const std::size_t index = position_of(target);
    if (source.kind == Kind::tuple && targets.size() == values.size() && !has_starred(source))
      return value_of(*values[index]);
    if (auto part = returned_part(source, index, targets.size())) return *part;
  }
  return unpacked(owner).element();
}

/// For one of several variables of a loop.
Value Evaluator::loop_variable(const Node& target, const Node& iterable) {
  if (iterable.kind == Kind::call && !has_starred(iterable) && !has_starred(*target.parent) &&
      resolver_.targets(iterable.child(Role::callee)).external() == "builtins.zip") {
    const Node& own = argument(iterable, static_cast<int>(position_of(target)));
    if (own.exists()) return value_of(own).iterated();
  }
  if (&target == target.parent + 1 && target.kind != Kind::starred && iterable.kind == Kind::call) {
    const Node& callee = iterable.child(Role::callee);
    if (resolver_.targets(callee).external() == "builtins.enumerate") return Value::of(shape::scalar);
    if (callee.kind == Kind::attribute && callee.text == "items") {
      const Value mapping = value_of(callee.child(Role::value));
      if (mapping.is(shape::dict)) return mapping.iterated();
    }
  }
  return value_of(iterable).iterated().element();
}

void Evaluator::add_local_changes(Value& value, const Node& binding, const Node& reader) {
  if (is_remote(binding) || is_deferred(binding)) return value.doubt({&binding, change_elsewhere});
  const Node& owner = *binding.scope->node;
  const NodeSpan all = module_of(binding).names[binding.text];
  const auto first = std::ranges::lower_bound(all, &owner);
  const auto last = std::ranges::lower_bound(all, owner.end);
  if (static_cast<std::size_t>(last - first) > max_fan_in) return value.doubt({&binding, change_elsewhere});
  const bool ordered = reader.scope == binding.scope && is_joined_at_once(reader);
  for (auto at = first; at != last; ++at) {
    const Node& use = **at;
    const Use effect = use_of(use);
    const bool here = use.scope == binding.scope && !is_deferred(use);
    if (effect == Use::reads || (here && ordered && comes_after(use, reader))) continue;
    // Returning hands the object over for good, unless a closure still reads it.
    if (here && effect == Use::returns && reader.scope == binding.scope && !is_deferred(reader)) continue;
    const Nodes& reaching = resolver_.lookup(use).bindings;
    if (!reaching.empty() && std::ranges::count(reaching, &binding) == 0) continue;
    if (here && effect == Use::adds) {
      value.merge(added_by(use));
    } else {
      value.doubt({&use, change_elsewhere});
    }
  }
}

Value Evaluator::added_by(const Node& use) {
  const Node& user = *use.parent;
  Value added;
  if (user.kind == Kind::augmented) {
    added = value_of(user.child(Role::value)).element().stored(user.child(Role::value));
    added.loose_keys = !added.constant();
  } else if (user.kind == Kind::set_item) {
    if (user.parent->kind == Kind::deletion) return added;
    const Node& index = user.child(Role::index);
    const bool augmented = user.parent->kind == Kind::augmented;
    const Node& source = user.parent->child(Role::value);
    added = (augmented ? value_of(source).spliced(source) : unpacked(user))
                .stored(source.exists() ? source : user);
    if (const Value key = value_of(index); !key.constant()) {
      // It may be a list's position as well as a dictionary's key.
      added.doubt({&index, "may become a key"});
    }
  } else {
    const bool many = among(user.text, {"extend", "update"});
    const Nodes parts = user.parent->children();
    for (std::size_t index = user.text == "insert" && parts.size() > 2 ? 2 : 1; index < parts.size();
         ++index) {
      const Node& part =
          parts[index]->kind == Kind::keyword ? parts[index]->child(Role::value) : *parts[index];
      added.merge((many && &part == parts[index] ? value_of(part).element() : value_of(part)).stored(part));
    }
    added.loose_keys = !added.constant();
  }
  return added;
}

void Evaluator::doubt_shared_changes(Value& value, const Node& binding) {
  const auto [entry, added] = shared_changes_.try_emplace(&binding);
  if (added) entry->second = shared_changes(binding);
  value.merge(entry->second);
}

Value Evaluator::shared_changes(const Node& binding) {
  Value value;
  const bool is_attribute = binding.kind == Kind::set_attribute;
  const Kind owner = binding.scope->node->kind;
  if (!is_attribute && among(owner, {Kind::function, Kind::lambda})) {
    for (const std::string_view means : {"locals", "vars", "eval", "exec"}) {
      for (const Node* call : module_of(binding).calls[means]) {
        if (call->scope == binding.scope) value.doubt({call, "can reach the function's variables"});
      }
    }
    return value;
  }
  const auto check = [&](NodeSpan uses) {
    for (const Node* use : uses) {
      if (use_of(*use) != Use::reads) value.doubt({use, change_elsewhere});
    }
  };
  const Mentions& mentions = project_.mentioning(binding.text);
  if (mentions.incomplete) value.doubt({&binding, "is also named in a file that was skipped"});
  for (const Module* module : mentions.modules) {
    check(module->attributes[binding.text]);
    if (owner == Kind::class_def) continue;
    for (const Node* alias : module->imports[binding.text]) {
      if (alias->text != binding.text) value.doubt({alias, "is another name for the container"});
    }
    const bool imports = !module->imports[binding.text].empty() || !module->star_imports.empty();
    if (imports && module != &module_of(binding)) check(module->names[binding.text]);
  }
  return value;
}

}  // namespace husk::audit
