// A JSON value, for reading and for writing. Unlike nlohmann::json it keeps each number's spelling, can stand
// for a long text that it doesn't hold, and costs little to compile.
#pragma once

#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace husk::json {

class Value;
struct Member;
using Array = std::vector<Value>;
using Object = std::vector<Member>;  ///< In the order in which they are read or written.

struct Number {
  std::string spelling;

  /// False for NaN, Infinity and -Infinity, which Python writes and JSON doesn't have.
  [[nodiscard]] bool is_finite() const { return spelling.find_first_of("NI") == std::string::npos; }
  [[nodiscard]] bool is_integer() const { return spelling.find_first_of("NI.eE") == std::string::npos; }
};

/// Only for writing: a string whose bytes stay where they are, and so have to outlast the value.
struct View {
  enum class As {
    text,    ///< U+FFFD stands for bytes that aren't UTF-8, as in any other string.
    base64,  ///< RFC 4648, with padding.
    parsed,  ///< As text, but half a surrogate pair is written as parse() found it.
    data,    ///< A byte that isn't UTF-8 is written as by Python's surrogateescape.
  };
  std::string_view bytes;
  As as = As::text;
};

// NOLINTBEGIN(*-explicit-*): the conversions let an object be written as a list of pairs.
class Value {
 public:
  Value();
  Value(std::nullptr_t);
  Value(Number number);
  Value(std::string text);
  Value(std::string_view text);
  Value(const char* text);
  Value(View view);
  Value(Array items);
  Value(Object members);
  Value(const std::vector<std::string>& texts);
  Value(const std::map<std::string, std::string>& texts);
  template <std::same_as<bool> Flag>
  Value(Flag flag) : Value() {
    content_ = flag;
  }
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  Value(Integer integer) : Value(Number{std::to_string(integer)}) {}
  template <class Present>
  Value(const std::optional<Present>& maybe) : Value(maybe ? Value(*maybe) : Value()) {}

  Value(const Value&);
  Value(Value&&) noexcept;
  Value& operator=(const Value&);
  Value& operator=(Value&&) noexcept;
  ~Value();

  /// Null unless the value is of that type: bool, Number, std::string, View, Array or Object.
  template <class Type>
  [[nodiscard]] const Type* as() const {
    return std::get_if<Type>(&content_);
  }
  template <class Type>
  [[nodiscard]] Type* as() {
    return std::get_if<Type>(&content_);
  }

  [[nodiscard]] bool is_null() const { return content_.index() == 0; }
  [[nodiscard]] bool is_string() const { return as<std::string>() != nullptr; }
  [[nodiscard]] bool is_array() const { return as<Array>() != nullptr; }
  [[nodiscard]] bool is_object() const { return as<Object>() != nullptr; }
  [[nodiscard]] bool is(std::string_view text) const;
  [[nodiscard]] std::string_view type_name() const;

  /// The last member of that name. Null if there is none, or this isn't an object.
  [[nodiscard]] const Value* find(std::string_view key) const;
  /// The same, with a JSON null for a member that isn't there.
  [[nodiscard]] const Value& operator[](std::string_view key) const;
  /// Moves that member's value out, and leaves null.
  Value take(std::string_view key);

 private:
  std::variant<std::monostate, bool, Number, std::string, View, Array, Object> content_;
};
// NOLINTEND(*-explicit-*)

struct Member {
  std::string key;
  Value value;
};

/// A number with so many decimals.
Value fixed(double number, int decimals);

/// Null for an empty text.
Value or_null(std::string_view text);

void append(Object& object, Object more);

template <class Items, class Convert>
Array array_of(const Items& items, const Convert& convert) {
  Array array;
  array.reserve(items.size());
  for (const auto& item : items) array.emplace_back(convert(item));
  return array;
}

}  // namespace husk::json
