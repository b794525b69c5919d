#include "audit/scan/value.hpp"

namespace husk::audit {

Value Value::foreign(const Node& node, std::string_view words) {
  return {.shapes = shape::any, .level = Level::foreign, .cause = {&node, words}, .loose_keys = true};
}

bool Value::merge(const Value& other) {
  const auto state = [&] {
    return std::tuple(shapes, level, inputs.size(), loose_keys, reads_as_sql, takes_values, from_psycopg);
  };
  const auto before = state();
  shapes |= other.shapes;
  loose_keys |= other.loose_keys;
  reads_as_sql |= other.reads_as_sql;
  takes_values |= other.takes_values;
  from_psycopg |= other.from_psycopg;
  if (other.level > level) {
    level = other.level;
    cause = other.cause;
  }
  for (const Input& input : other.inputs) {
    const bool known = std::ranges::any_of(inputs, [&](const Input& own) {
      return own.parameter == input.parameter && own.spliced == input.spliced;
    });
    if (!known) inputs.push_back(input);
  }
  return state() != before;
}

void Value::doubt(const Cause& why) {
  merge({.level = Level::doubtful, .cause = why, .loose_keys = true});
}

Value Value::as(unsigned other_shapes) const {
  Value value = *this;
  value.shapes = other_shapes;
  return value;
}

Value Value::spliced(const Node& entry) const {
  Value value = as(shape::text);
  // An element's own place says more than the name of its list.
  const bool inside = is(shape::container);
  if (level == Level::foreign) {
    value.level = Level::spliced;
    if (!inside) value.cause.node = &entry;
  }
  for (Input& input : value.inputs) {
    if (!input.spliced && !inside) input.entry = &entry;
    input.spliced = true;
  }
  if (may_be(shape::statement)) value.doubt({&entry, "is a statement object that is turned into text"});
  return value;
}

Value Value::stored(const Node& entry) const {
  Value value = as(shapes & shape::statement);
  if (level == Level::foreign) value.cause = {&entry, "isn't a constant"};
  for (Input& input : value.inputs) {
    if (!input.spliced) input.entry = &entry;
  }
  if (may_be(shape::changeable))
    value.doubt({&entry, "is a container in another, where changes aren't followed"});
  value.loose_keys = false;
  return value;
}

Value Value::element() const {
  if (shapes == 0) return *this;
  Value value = as(shape::text | shape::scalar | shape::tuple | (shapes & (shape::statement | shape::any)));
  value.loose_keys = !constant();
  return value;
}

Value Value::iterated() const {
  return is(shape::dict) && !loose_keys ? of(shape::text | shape::scalar | shape::tuple) : element();
}

Value Value::settled() const {
  Value value = *this;
  value.inputs.clear();
  for (const Input& input : inputs) {
    value.merge(input.spliced ? Value{.level = Level::spliced, .cause = {input.entry, "isn't a constant"}}
                              : foreign(*input.parameter, "is a parameter"));
  }
  return value;
}

}  // namespace husk::audit
