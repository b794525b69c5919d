// A Python file's syntax tree, as guest/parse.py sends it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "audit/among.hpp"

namespace husk::audit {

// clang-format off
enum class Kind : std::uint8_t {
  other, missing, module, function, lambda, class_def, parameter, import, alias, global, nonlocal,
  assign, augmented, annotated, walrus, deletion, for_loop, while_loop, if_block, try_block, handler,
  match_case, return_value, jump, name, store, attribute, set_attribute, subscript, set_item, slice, call,
  keyword, starred, string, scalar, binary, unary, either, conditional, compare, f_string, formatted,
  list, tuple, dict, list_comprehension, dict_comprehension, generator, comprehension, await, yield,
};

/// The field of its parent that holds a node.
enum class Role : std::uint8_t {
  other, body, orelse, finalbody, test, target, iter, value, key, spread, element, left, right, callee,
  argument, index, base, decorator, positional_only, positional, keyword_only, variadic, default_value,
};
// clang-format on

struct Module;
struct Scope;

/// Nodes lie in one array in preorder, so addresses give source order, and a subtree is a range.
struct Node {
  Kind kind = Kind::missing;
  Role role = Role::other;
  int line = 0;
  int last_line = 0;
  std::string_view text{};       ///< A name, an operator, or the start of a string.
  const Node* parent = nullptr;  ///< The root is its own parent.
  const Node* end = nullptr;
  const Node* absent = nullptr;  ///< What child() gives for want of one, so that no tree can cause a fault.
  const Scope* scope = nullptr;  ///< Where it is evaluated or bound.

  [[nodiscard]] bool exists() const { return kind != Kind::missing; }
  [[nodiscard]] bool holds(const Node& node) const { return this <= &node && &node < end; }
  [[nodiscard]] bool is_statement() const;
  [[nodiscard]] const Node& child(Role wanted) const;
  [[nodiscard]] std::vector<const Node*> children() const;
  [[nodiscard]] std::vector<const Node*> children(Role wanted) const;
  [[nodiscard]] std::vector<const Node*> children(Kind wanted) const;
};

using Nodes = std::vector<const Node*>;

/// The guest's number in the first four bytes, or in as many as there are.
std::uint32_t decode_number(std::string_view bytes);

/// The nodes, which point into `strings`, and then one that is missing. Throws Error unless they form a tree.
std::vector<Node> decode_tree(std::string_view labels, std::string_view strings, std::string_view records);

/// `c` for `c`, `a.b.c`, and calls of either. Otherwise empty.
std::string_view last_name(const Node& node);

/// A short spelling for messages, such as `request.GET[...]`.
std::string describe(const Node& node);

/// What a call passes at a position or by a keyword: missing if nothing, or a `*` or `**` that may hold it.
const Node& argument(const Node& call, int position, const std::vector<std::string_view>& keywords = {});

}  // namespace husk::audit
