#include "audit/scan/tree.hpp"

#include <husk/error.hpp>

#include <unordered_map>

namespace husk::audit {
namespace {

// clang-format off
Kind kind_named(std::string_view spelling) {
  using enum Kind;
  static const std::unordered_map<std::string_view, Kind> kinds{
      {"Module", module}, {"FunctionDef", function}, {"AsyncFunctionDef", function}, {"Lambda", lambda},
      {"ClassDef", class_def}, {"Parameter", parameter}, {"Import", Kind::import}, {"Alias", alias},
      {"Global", global}, {"Nonlocal", nonlocal}, {"Assign", assign}, {"AugAssign", augmented},
      {"AnnAssign", annotated}, {"NamedExpr", walrus}, {"Delete", deletion}, {"For", for_loop},
      {"AsyncFor", for_loop}, {"While", while_loop}, {"If", if_block}, {"Try", try_block},
      {"TryStar", try_block}, {"ExceptHandler", handler}, {"match_case", match_case}, {"Return", return_value},
      {"Raise", jump}, {"Break", jump}, {"Continue", jump}, {"Name", Kind::name}, {"Store", store},
      {"Attribute", attribute}, {"SetAttribute", set_attribute}, {"Subscript", subscript}, {"SetItem", set_item},
      {"Slice", slice}, {"Call", call}, {"keyword", keyword}, {"Starred", starred}, {"String", string},
      {"Scalar", scalar}, {"BinOp", binary}, {"UnaryOp", unary}, {"BoolOp", either}, {"IfExp", conditional},
      {"Compare", compare}, {"JoinedStr", f_string}, {"FormattedValue", formatted}, {"List", list},
      {"Set", list}, {"Tuple", tuple}, {"Dict", dict}, {"ListComp", list_comprehension},
      {"SetComp", list_comprehension}, {"DictComp", dict_comprehension}, {"GeneratorExp", generator},
      {"comprehension", comprehension}, {"Await", await}, {"Yield", yield}, {"YieldFrom", yield}};
  const auto found = kinds.find(spelling);
  return found == kinds.end() ? other : found->second;
}

Role role_named(std::string_view name) {
  using enum Role;
  static const std::unordered_map<std::string_view, Role> roles{
      {"body", body}, {"orelse", orelse}, {"finalbody", finalbody}, {"test", test}, {"target", target},
      {"targets", target}, {"iter", iter}, {"value", value}, {"values", value}, {"key", key}, {"spread", spread},
      {"elt", element}, {"elts", element}, {"left", left}, {"right", right}, {"func", callee},
      {"args", Role::argument}, {"slice", index}, {"bases", base}, {"decorator_list", decorator},
      {"positional_only", positional_only}, {"positional", positional}, {"keyword_only", keyword_only},
      {"variadic", variadic}, {"default", default_value}};
  const auto found = roles.find(name);
  return found == roles.end() ? other : found->second;
}
// clang-format on

void require(bool sound) {
  if (!sound) {
    throw Error(ErrorKind::sandbox_failed,
                "the parser returned a malformed tree: try another " + term("image"));
  }
}

std::vector<std::string_view> entries_of(std::string_view table) {
  std::vector<std::string_view> entries;
  for (std::size_t at = 0; at <= table.size(); at += entries.back().size() + 1) {
    entries.push_back(table.substr(at, table.find('\0', at) - at));
  }
  return entries;
}

std::string spell(const Node& node, int room) {
  if (room == 0) return "...";
  switch (node.kind) {
    case Kind::name:
    case Kind::store:
    case Kind::alias:
    case Kind::function:
    case Kind::class_def:
    case Kind::parameter: return std::string(node.text);
    case Kind::attribute:
    case Kind::set_attribute: return spell(node.child(Role::value), room - 1) + "." + std::string(node.text);
    case Kind::call: return spell(node.child(Role::callee), room - 1) + "()";
    case Kind::subscript: return spell(node.child(Role::value), room - 1) + "[...]";
    case Kind::starred: return "*" + spell(node.child(Role::value), room - 1);
    case Kind::keyword: return (node.text.empty() ? "**" : "") + spell(node.child(Role::value), room - 1);
    case Kind::await: return spell(node.child(Role::value), room - 1);
    case Kind::string:
    case Kind::f_string: return "\"...\"";
    default: return "(...)";
  }
}

Nodes children_where(const Node& parent, const auto& wanted) {
  Nodes found;
  for (const Node* node = &parent + 1; node < parent.end; node = node->end) {
    if (wanted(*node)) found.push_back(node);
  }
  return found;
}

}  // namespace

bool Node::is_statement() const {
  return among(role, {Role::body, Role::orelse, Role::finalbody}) &&
         !among(parent->kind, {Kind::lambda, Kind::conditional});
}

const Node& Node::child(Role wanted) const {
  for (const Node* node = this + 1; node < end; node = node->end) {
    if (node->role == wanted) return *node;
  }
  return *absent;
}

Nodes Node::children() const {
  return children_where(*this, [](const Node&) { return true; });
}

Nodes Node::children(Role wanted) const {
  return children_where(*this, [&](const Node& node) { return node.role == wanted; });
}

Nodes Node::children(Kind wanted) const {
  return children_where(*this, [&](const Node& node) { return node.kind == wanted; });
}

std::uint32_t decode_number(std::string_view bytes) {
  std::uint32_t number = 0;
  for (std::size_t at = 0; at < std::min(bytes.size(), sizeof number); ++at) {
    number |= std::uint32_t{static_cast<unsigned char>(bytes[at])} << (at * 8);
  }
  return number;
}

std::vector<Node> decode_tree(std::string_view labels, std::string_view strings, std::string_view records) {
  std::vector<std::pair<Kind, Role>> meanings;
  for (const std::string_view label : entries_of(labels))
    meanings.emplace_back(kind_named(label), role_named(label));
  const std::vector<std::string_view> texts = entries_of(strings);
  constexpr std::size_t width = 16;
  constexpr std::size_t max_depth = 1010;
  const std::size_t count = records.size() / width;
  require(count > 0);
  std::vector<Node> nodes(count + 1);
  Node& absent = nodes.back();
  absent = {.parent = nodes.data(), .end = &absent + 1, .absent = &absent};
  std::vector<Node*> open;
  for (std::size_t index = 0; index < count; ++index) {
    const auto field = [&](std::size_t at, std::size_t size) {
      return decode_number({&records[index * width + at], size});
    };
    const std::uint32_t kind = field(0, 1);
    const std::uint32_t role = field(1, 1);
    const std::uint32_t depth = field(2, 2);
    const std::uint32_t text = field(4, 4);
    const auto line = static_cast<int>(field(8, 3));
    require(std::max(kind, role) < meanings.size() && text < texts.size());
    require(depth <= open.size() && depth < max_depth);
    require((index == 0) == (depth == 0) && (index == 0) == (meanings[kind].first == Kind::module));
    for (; open.size() > depth; open.pop_back()) open.back()->end = &nodes[index];
    const Node& parent = index == 0 ? nodes[0] : *open.back();
    nodes[index] = {.kind = meanings[kind].first,
                    .role = index == 0 ? Role::other : meanings[role].second,
                    .line = line == 0 ? parent.line : line,
                    .last_line = static_cast<int>(field(12, 3)),
                    .text = texts[text],
                    .parent = &parent,
                    .end = &absent,
                    .absent = &absent};
    open.push_back(&nodes[index]);
  }
  return nodes;
}

std::string_view last_name(const Node& node) {
  const Node& named = node.kind == Kind::call ? node.child(Role::callee) : node;
  return among(named.kind, {Kind::name, Kind::attribute}) ? named.text : "";
}

std::string describe(const Node& node) {
  return spell(node, 6);
}

const Node& argument(const Node& call, int position, const std::vector<std::string_view>& keywords) {
  const Node* spread = call.absent;
  int index = 0;
  for (const Node* node = &call + 1; node < call.end; node = node->end) {
    if (node->kind == Kind::keyword) {
      if (std::ranges::find(keywords, node->text) != keywords.end()) return node->child(Role::value);
      if (node->text.empty() && !spread->exists()) spread = node;
    } else if (node->role == Role::argument && position >= 0 && !spread->exists()) {
      if (node->kind == Kind::starred) {
        spread = node;
      } else if (index++ == position) {
        return *node;
      }
    }
  }
  return *spread;
}

}  // namespace husk::audit
