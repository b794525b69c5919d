#include "audit/scan/evaluator.hpp"

#include "audit/scan/sql_shape.hpp"

namespace husk::audit {
namespace {

/// Keeps the recursion within a thread's stack.
constexpr int max_depth = 1200;

}  // namespace

template <class Question>
Value Evaluator::settle(const Question& question) {
  Value answer;
  do {
    ++pass_;
    circular_ = grew_ = false;
    visited_.clear();
    answer = question();
  } while (circular_ && grew_);
  for (Entry* entry : visited_) entry->final = true;
  return answer;
}

Value Evaluator::evaluate(const Node& expression) {
  return settle([&] { return value_of(expression); });
}

Value Evaluator::evaluate_for_call(const Value& inside, const Target& function, const Node& call) {
  return settle([&] { return substitute(inside, function, call); });
}

Value Evaluator::value_of(const Node& node) {
  Entry& entry = entries_[&node];
  circular_ |= entry.open;
  if (entry.final || entry.pass == pass_) return entry.value;
  if (depth_ == max_depth) {
    Value unknown = Value::of(shape::any);
    unknown.doubt({&node, "is built in too many steps to follow"});
    return unknown;
  }
  entry.pass = pass_;
  entry.open = true;
  ++depth_;
  grew_ |= entry.value.merge(compute(node));
  --depth_;
  entry.open = false;
  visited_.push_back(&entry);
  return entry.value;
}

Value Evaluator::compute(const Node& node) {
  Value value;
  switch (node.kind) {
    case Kind::string:
      return {.shapes = shape::text,
              .reads_as_sql = starts_as_sql(node.text),
              .takes_values = may_have_placeholder(node.text)};
    case Kind::scalar: return Value::of(shape::scalar);
    case Kind::name:
    case Kind::attribute:
    case Kind::alias: return read(node);
    case Kind::store:
    case Kind::set_attribute:
    case Kind::parameter: return bound_value(node);
    case Kind::function: return returned_by(node);
    case Kind::call: return call_result(node);
    case Kind::await: return value_of(node.child(Role::value));
    case Kind::walrus:
      value = value_of(node.child(Role::value));
      if (value.may_be(shape::changeable))
        value.doubt({&node.child(Role::target), "is shared with another name"});
      return value;
    case Kind::either:
    case Kind::conditional:
      for (const Node* choice : node.children()) {
        if (choice->role != Role::test) value.merge(value_of(*choice));
      }
      return value;
    case Kind::f_string:
    case Kind::formatted:
      value.shapes = shape::text;
      for (const Node* part : node.children()) value.merge(value_of(*part).spliced(*part));
      return value;
    case Kind::binary:
      return operate(node.text, value_of(node.child(Role::left)), node.child(Role::left),
                     node.child(Role::right));
    case Kind::unary:
      value = value_of(*(node.end > &node + 1 ? &node + 1 : node.absent));
      return value.is(shape::scalar | shape::statement) ? value : Value::foreign(node);
    case Kind::compare: return fragments_in(node);
    case Kind::subscript:
      value = value_of(node.child(Role::value));
      if (value.level == Level::foreign && value.is(shape::any)) return Value::foreign(node);
      if (node.child(Role::index).kind != Kind::slice) return value.element();
      return value.as(value.shapes | (value.may_be(shape::any) ? shape::list : 0));
    case Kind::list:
    case Kind::tuple:
    case Kind::dict:
    case Kind::list_comprehension:
    case Kind::dict_comprehension:
    case Kind::generator: return collect(node);
    default: return Value::foreign(node);
  }
}

Value Evaluator::operate(std::string_view operation, const Value& left, const Node& left_node,
                         const Node& right_node) {
  Value right = value_of(right_node);
  Value value = left;
  constexpr unsigned sequence = shape::text | shape::tuple | shape::list;
  // The other side can only be a count.
  if (operation == "Mult" && left.is(sequence)) return left;
  if (operation == "Mult" && right.is(sequence)) return right;
  if (operation == "Mod") {
    value.merge(right.spliced(right_node));
    if (left.is(shape::scalar)) return value.as(shape::scalar);
    // A remainder mustn't pass for text, or `i % 2 * other` would take `other` for the count.
    return value.as(shape::text | (left.shapes & shape::scalar));
  }
  // A statement object takes only another, a value to bind, or the lambda that lambda_stmt() adds a clause
  // with.
  if (operation == "Add" &&
      (left.is(shape::statement) || right.is(shape::statement) || right_node.kind == Kind::lambda)) {
    value.merge(right_node.kind == Kind::lambda ? fragments_in(right_node) : right);
    return value.as(shape::statement);
  }
  value.merge(right);
  if (operation == "Add" && !left.is(shape::container) && !right.is(shape::container) &&
      !value.is(shape::statement | shape::scalar)) {
    const bool is_text = left.is(shape::text) || right.is(shape::text);
    const unsigned shapes = is_text ? shape::text : value.shapes;
    value = left.spliced(left_node);
    value.merge(right.spliced(right_node));
    value.shapes = shapes;
  }
  // Two parameters may be lists, and then so is the result.
  if (value.may_be(shape::any)) value.shapes |= shape::list;
  return value;
}

Value Evaluator::collect(const Node& display) {
  const bool is_dict = among(display.kind, {Kind::dict, Kind::dict_comprehension});
  Value value = Value::of(is_dict ? shape::dict : display.kind == Kind::tuple ? shape::tuple : shape::list);
  for (const Node* part : display.children()) {
    if (part->kind == Kind::comprehension) continue;
    const Value held = part->kind == Kind::starred  ? value_of(part->child(Role::value)).iterated()
                       : part->role == Role::spread ? value_of(*part).element()
                                                    : value_of(*part);
    value.merge(held.stored(*part));
    value.loose_keys |= is_dict && part->role != Role::value && !held.constant();
  }
  return value;
}

}  // namespace husk::audit
