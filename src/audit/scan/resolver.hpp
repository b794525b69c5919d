// What names and attributes refer to, across modules and class hierarchies.
#pragma once

#include "audit/scan/flow.hpp"
#include "audit/scan/project.hpp"

namespace husk::audit {

/// A place in the code, and words that can follow its spelling in a sentence.
struct Cause {
  const Node* node = nullptr;
  std::string_view words{};
};

/// Something that can be called, or that has attributes.
struct Target {
  enum class Is { module, external, class_object, instance, parent, function };
  bool operator==(const Target&) const = default;

  Is is = Is::external;
  const Node* node = nullptr;  ///< The class or function.
  std::string name{};          ///< A module's location, or the dotted name of what wasn't scanned.
  bool or_subclass = false;
  bool bound = false;  ///< The function's first parameter is already taken.
};

struct Targets {
  std::vector<Target> known{};
  bool unknown = false;  ///< It may be something else too.

  void add(const Targets& more);
  /// The dotted name, if it is one thing that wasn't scanned, such as "builtins.len".
  [[nodiscard]] std::string_view external() const;
};

struct Lookup {
  Nodes bindings{};
  Nodes possible{};   ///< Stores to an attribute of this name, on objects that can't be identified.
  Targets unbound{};  ///< What it may be without a binding: a module, or something outside the scan.
  Cause doubt{};      ///< Why the bindings may not be all.
  const Node* reached = nullptr;  ///< A read under a computed name, through which a container may change.
  bool on_instance = false;
  bool too_many = false;  ///< The bindings are left out for their number.
};

class Reflection;

class Resolver {
 public:
  /// Without `reflection`, nothing is doubted for it.
  Resolver(Project& project, Reflection* reflection) : project_(project), reflection_(reflection) {}

  /// For a name, an attribute, the target of a `+=`, or an imported name.
  const Lookup& lookup(const Node& read);

  Targets targets(const Node& expression);

  /// Whether a module imports from SQLAlchemy, or is a part of it.
  bool knows_sqlalchemy(const Module& module);

 private:
  /// The stores to one attribute name.
  struct Stores {
    std::unordered_map<const Node*, Nodes> by_class{};
    Nodes unidentified{};
  };

  Targets find_targets(const Node& expression);
  Targets targets_of_binding(const Node& binding, bool on_instance);
  Targets targets_of_call(const Node& call);

  void look_up_name(const Node& read, Lookup& found);
  void look_up_attribute(const Node& read, Lookup& found);
  void look_up_import(const Node& alias, Lookup& found);
  void look_in_module(const std::string& location, std::string_view name, const Node& read, Lookup& found);
  void add_outside_bindings(const Module& module, std::string_view name, const Node& read, Lookup& found);
  void add_star_imports(const Module& module, std::string_view name, const Node& read, Lookup& found);
  void doubt_if_opened(std::string_view owner, Target::Is kind, const Node& read, Lookup& found);

  // classes.cpp
  void look_in_class(const Target& owner, const Node& read, Lookup& found);
  bool inherit(const Node& class_def, const Node& read, Lookup& found, std::set<const Node*>& seen);
  void add_hidden_overrides(const Node& class_def, const Node& read, Lookup& found);
  void doubt_if_mangled(const Node& class_def, const Node& read, Lookup& found);
  bool is_handed_on(std::string_view class_name);
  void add_attribute_stores(const std::set<const Node*>& family, const Node& read, Lookup& found);
  const Stores& stores_to(std::string_view attribute);
  const Nodes& naming_as_base(std::string_view name);
  const Targets& bases(const Node& class_def);
  const Nodes& descendants(const Node& class_def);

  Project& project_;
  Reflection* reflection_;
  std::unordered_map<const Node*, Lookup> lookups_;
  std::unordered_map<const Node*, Targets> targets_;
  std::unordered_map<const Node*, Targets> bases_;
  std::unordered_map<const Node*, Nodes> descendants_;
  // Many classes share a name, and many more an attribute, so these are kept by name.
  std::unordered_map<std::string_view, Stores> stores_;
  std::unordered_map<std::string_view, Nodes> naming_as_base_;
  std::unordered_map<std::string_view, Nodes> under_unknown_bases_;
  std::unordered_map<std::string_view, bool> handed_on_;
  std::set<std::pair<const Module*, std::string_view>> open_stars_;
  int depth_ = 0;
};

/// Whether its decorators are all known to leave its arguments and its result alone.
bool is_plain_function(const Node& function);

inline bool is_property(const Node& function) {
  return has_decorator(function, {"property", "cached_property"});
}

/// The object that a store to an attribute, or a call of setattr(), changes.
inline const Node& stored_object(const Node& store) {
  return store.kind == Kind::call ? argument(store, 0) : store.child(Role::value);
}

}  // namespace husk::audit
