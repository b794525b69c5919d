#include "json/value.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

namespace husk::json {

Value::Value() = default;
Value::Value(std::nullptr_t) {}
Value::Value(Number number) : content_(std::move(number)) {}
Value::Value(std::string text) : content_(std::move(text)) {}
Value::Value(std::string_view text) : Value(std::string(text)) {}
Value::Value(const char* text) : Value(std::string(text)) {}
Value::Value(View view) : content_(view) {}
Value::Value(Array items) : content_(std::move(items)) {}
Value::Value(Object members) : content_(std::move(members)) {}
Value::Value(const std::vector<std::string>& texts) : Value(Array(texts.begin(), texts.end())) {}
Value::Value(const std::map<std::string, std::string>& texts) : Value(Object()) {
  for (const auto& [key, text] : texts) as<Object>()->push_back({key, text});
}

Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

bool Value::is(std::string_view text) const {
  return as<std::string>() != nullptr && *as<std::string>() == text;
}

std::string_view Value::type_name() const {
  return std::array{"null", "boolean", "number", "string", "string", "array", "object"}.at(content_.index());
}

const Value* Value::find(std::string_view key) const {
  const Value* last = nullptr;
  if (const auto* members = as<Object>()) {
    for (const Member& member : *members) {
      if (member.key == key) last = &member.value;
    }
  }
  return last;
}

const Value& Value::operator[](std::string_view key) const {
  static const Value absent;
  const Value* const found = find(key);
  return found != nullptr ? *found : absent;
}

Value Value::take(std::string_view key) {
  auto* const found = const_cast<Value*>(find(key));
  return found != nullptr ? std::exchange(*found, Value()) : Value();
}

Value fixed(double number, int decimals) {
  return Number{fmt::format("{:.{}f}", number, decimals)};
}

Value or_null(std::string_view text) {
  return text.empty() ? Value() : Value(text);
}

void append(Object& object, Object more) {
  for (Member& member : more) object.push_back(std::move(member));
}

}  // namespace husk::json
