// A parsed file, indexed by name.
#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "audit/scan/index.hpp"

namespace husk::audit {

/// A module, class, function or lambda. A comprehension's variables are in none.
struct Scope {
  const Module* module = nullptr;
  const Node* node = nullptr;
  const Scope* outer = nullptr;
  Index bindings{};
  Index remote_bindings{};  ///< Made at an unknown time: through `global`, `nonlocal` or a generator.
  std::set<std::string_view> globals{};
  std::set<std::string_view> nonlocals{};
  Nodes returns{};
  bool yields = false;
};

struct Reflected {
  const Node* object = nullptr;
  const Node* where = nullptr;  ///< The expression that uses an attribute's computed name.
};

struct Module {
  /// Takes the blocks of guest/parse.py. Throws Error if they are malformed.
  Module(std::string file_path, std::string shown_path, std::string_view text, std::string_view label_block,
         std::string string_block, std::string_view node_block);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module() = default;

  [[nodiscard]] const Scope& top() const { return scopes.front(); }

  std::string path;  ///< Absolute.
  std::string shown;
  std::vector<std::string_view> lines;
  std::set<int> ignored_lines;
  std::string strings;
  std::vector<Node> nodes;
  std::deque<Scope> scopes;
  std::unordered_map<const Node*, const Scope*> inner;  ///< The scope that a definition opens.

  Index names;             ///< Reads, and the targets of `+=`.
  Index attributes;        ///< Reads, also through getattr().
  Index attribute_stores;  ///< Also calls of setattr().
  Index calls;
  Index functions;
  Index members;     ///< The bindings in the bodies of classes.
  Index imports;     ///< By the original name.
  Index renames;     ///< The `b` of `import a as b` or `b = x.a`, by `a`.
  Index subclasses;  ///< By each name in their bases. Also calls of type().
  Nodes star_imports;
  Nodes opened;                         ///< What has attributes set under computed names.
  std::vector<Reflected> reached;       ///< What has them read so, as by getattr().
  const Node* opens_globals = nullptr;  ///< A call such as globals() or exec().
  Nodes reaches_globals;                ///< Reads such as `globals()[name]`.
  bool uses_sqlalchemy = false;
};

inline const Module& module_of(const Node& node) {
  return *node.scope->module;
}

inline const Scope& scope_inside(const Node& definition) {
  return *module_of(definition).inner.at(&definition);
}

/// What a target is assigned whole, or missing.
const Node& assigned_value(const Node& target);

/// The node that a target's tuples belong to, such as an assignment or a loop.
const Node& binder_of(const Node& target);

/// Whether it is in a generator that may run after its statement.
bool is_deferred(const Node& node);

bool has_decorator(const Node& definition, std::initializer_list<std::string_view> names);

}  // namespace husk::audit
